#include "job/option_check.h"

#include "clyoke/error.h"
#include "data/array.h"

namespace clyoke::job {

void check_options(const Spec& spec, const RunOptions& options) {
  const auto refuse_if = [](bool is_wrong, const char* message) {
    if (is_wrong) throw Error(ErrorKind::arguments, message);
  };
  refuse_if(options.chunk == 0U, "--chunk must be at least 1");
  const bool is_share_in_range = options.share >= 1e-6 && options.share <= 1e6;
  refuse_if(!is_share_in_range, "--share must be from 0.000001 to 1000000");
  refuse_if(!(options.timeout.value_or(1) > 0), "--timeout must be above 0");
  refuse_if(!(options.checkpoint_every > 0), "--checkpoint-every must be above 0");
  refuse_if(options.local == 0U, "--local must be at least 1");
  refuse_if(options.snapshot_every == 0U, "--snapshot-every must be at least 1");
  refuse_if(!options.kernel.empty() && !spec.is_bare,
            "--kernel is for a bare .cl file; a job file names its own");
  const bool is_stream = spec.is_stream();
  refuse_if(
      is_stream && (options.snapshot_every || !options.probes.empty() || !options.sweep.empty()),
      "--sweep, --probe and --snapshot-every are for resident jobs, and this one streams");
  refuse_if(!is_stream && options.chunk > 1U,
            "a resident job is dispatched one member at a time, so --chunk can only be 1");
  if (!options.input_format.empty()) format_named(options.input_format);
}

}  // namespace clyoke::job
