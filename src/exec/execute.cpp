#include "exec/execute.h"

#include "clyoke/error.h"
#include "exec/caller_memory.h"
#include "exec/iterate/resident_run.h"
#include "exec/prepare/compile.h"
#include "exec/stream/stream_run.h"
#include "io/array/request.h"
#include "io/file/output_file.h"
#include "job/option_check.h"

namespace clyoke::exec {

std::shared_ptr<const job::Spec> completed(const std::shared_ptr<const job::Spec>& outline,
                                           const std::string& kernel, Resources& resources,
                                           const Interrupt& interrupt,
                                           const DeviceSelector* selector) {
  if (!outline->is_outline()) return outline;
  const auto key = [&] { return BareKernelKey::of(outline->hash(), kernel); };
  if (auto kept = resources.completed_kernels().find(key())) return kept;
  const auto spec = std::make_shared<const job::Spec>(
      complete_bare_kernel(outline, kernel, resources, interrupt, selector));
  return resources.completed_kernels().keep(key(), spec);
}

void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor) {
  // The thread that writes inherits this.
  io::block_write_signals();
  monitor.interrupt()->throw_if_raised();
  job::check_options(*spec, options);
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
