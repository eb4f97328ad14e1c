#include "exec/execute.h"

#include <fmt/format.h>

#include "clyoke/error.h"
#include "exec/caller_memory.h"
#include "exec/iterate/resident_run.h"
#include "exec/prepare/compile.h"
#include "exec/stream/stream_run.h"
#include "io/array/request.h"
#include "io/file/output_file.h"

namespace clyoke::exec {

void check_options(const job::Spec& spec, const RunOptions& options) {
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
  const bool is_stream = spec.is_bare || spec.is_stream();
  refuse_if(
      is_stream && (options.snapshot_every || !options.probes.empty() || !options.sweep.empty()),
      "--sweep, --probe and --snapshot-every are for resident jobs, and this one streams");
  refuse_if(!is_stream && options.chunk > 1U,
            "a resident job is dispatched one member at a time, so --chunk can only be 1");
  if (!options.input_format.empty()) format_named(options.input_format);
  refuse_if(!io::empty_rows_named(options.empty_rows), "--empty-rows takes skip or missing");
  refuse_if(!io::first_row_named(options.first_row), "--first-row takes header or data");
}

std::shared_ptr<const job::Spec> completed(const std::shared_ptr<const job::Spec>& outline,
                                           const std::string& kernel, Resources& resources,
                                           const Interrupt& interrupt,
                                           const DeviceSelector* selector) {
  if (!outline->is_bare || !outline->run.empty()) return outline;
  const std::string key = fmt::format("{} {}", fmt::ptr(outline.get()), kernel);
  if (auto kept = resources.completed_kernels().find(key)) return kept;
  // The outline is kept too, so that no other can take its address.
  const auto both = std::make_shared<std::pair<job::Spec, std::shared_ptr<const job::Spec>>>(
      complete_bare_kernel(outline, kernel, resources, interrupt, selector), outline);
  std::shared_ptr<const job::Spec> spec(both, &both->first);
  resources.completed_kernels().keep(key, spec);
  return spec;
}

void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor) {
  // The thread that writes inherits this.
  io::block_write_signals();
  monitor.interrupt()->throw_if_raised();
  check_options(*spec, options);
  const CallerMemory memory(options);
  DeviceSelector selector(resources, spec, options, memory.borrowed_buffers());
  spec = completed(spec, options.kernel, resources, *monitor.interrupt(), &selector);

  const auto event_queue = std::make_shared<EventQueue>();
  const io::ReadContext context{resources.pool, monitor.interrupt(),
                                [event_queue] { event_queue->post([](double) {}); },
                                memory.borrowed_buffers()};
  if (spec->is_stream()) {
    run_stream(spec, options, resources, monitor, event_queue, context, selector);
  } else {
    run_resident(spec, options, resources, monitor, event_queue, context);
  }
}

}  // namespace clyoke::exec
