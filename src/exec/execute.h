#pragma once

#include <memory>

#include "base/event_queue.h"
#include "exec/device_selector.h"
#include "exec/monitor.h"
#include "io/store/byte_store.h"
#include "job/spec.h"

namespace clyoke::exec {

/// Lends a run its caller's inputs and receivers, for as long as this lives.
class CallerMemory {
 public:
  /// Names each of the `inputs` among the files or values of `options`.
  explicit CallerMemory(RunOptions& options);
  CallerMemory(const CallerMemory&) = delete;
  CallerMemory& operator=(const CallerMemory&) = delete;
  ~CallerMemory();

  const io::BorrowedBuffers& borrowed_buffers() const { return borrowed_buffers_; }

 private:
  io::BorrowedBuffers borrowed_buffers_;
};

bool writes_only_memory(const RunOptions& options);

/// Warns of what the device's driver gets wrong or cannot do.
void warn_of_limits(const LazyDevice& lazy, Monitor& monitor);

/// Runs a job from start to end on the calling thread. Unless it writes only memory, that thread
/// must be the run's own, since some of its signals are blocked for good.
void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor);

/// What an executor is given. It runs on the run's own thread, which empties the event queue, and
/// returns once the outputs are complete.
struct RunContext {
  std::shared_ptr<const job::Spec> spec;
  const RunOptions& options;
  Resources& resources;
  Monitor& monitor;
  std::shared_ptr<EventQueue> event_queue;
  /// It reports changes of the input to `event_queue`.
  io::ReadContext reading;
};

void run_stream(const RunContext& run, DeviceSelector& selector);
/// Runs a resident job, or each member of its sweep.
void run_resident(const RunContext& run);

}  // namespace clyoke::exec
