#include "run/execute.h"

#include <algorithm>

#include "clyoke/error.h"
#include "io/sink/output_file.h"
#include "run/compile.h"
#include "run/stream/stream_run.h"

namespace clyoke::run {
namespace {

void check_options(const job::Spec& spec, const RunOptions& options) {
  if (options.chunk == 0U) throw Error(ErrorKind::arguments, "--chunk must be at least 1");
  if (options.local == 0U) throw Error(ErrorKind::arguments, "--local must be at least 1");
  if (!options.kernel.empty() && !spec.is_bare) {
    throw Error(ErrorKind::arguments, "--kernel is for a bare .cl file; a job file names its own");
  }
  if (!options.input_format.empty()) io::format_named(options.input_format);
}

/// Lets the drivers get on with it while tables are read. A failure shows again later.
void open_devices_early(Resources& resources) {
  for (const auto& slot : resources.devices) {
    if (slot->if_open()) continue;
    resources.spawn([slot] { std::packaged_task<void()>([&] { slot->open(); })(); });
  }
}

std::uint64_t largest_allocation(const Resources& resources) {
  std::uint64_t largest = 0;
  for (const auto& slot : resources.devices) {
    largest = std::max(largest, slot->info().largest_allocation);
  }
  return largest;
}

}  // namespace

void execute(std::shared_ptr<const job::Spec> spec, const RunOptions& options, Resources& resources,
             Monitor& monitor) {
  // The thread that writes inherits this.
  io::block_broken_pipe_signal();
  check_options(*spec, options);
  open_devices_early(resources);
  if (spec->is_bare && spec->run.empty()) {
    spec = std::make_shared<job::Spec>(
        complete_bare_kernel(spec, options.kernel, resources, *monitor.interrupt()));
  }

  const auto inbox = std::make_shared<Inbox>();
  const io::ReadContext context{resources.pool, monitor.interrupt(),
                                [inbox] { inbox->post([](double) {}); }};
  const auto job =
      std::make_shared<LoadedJob>(job::instantiate(spec, options.files, options.values), options,
                                  largest_allocation(resources), context);
  run_stream(job, resources, monitor, inbox, context);
}

}  // namespace clyoke::run
