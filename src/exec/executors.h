#pragma once

#include <memory>

#include "base/event_queue.h"
#include "exec/device_selector.h"
#include "exec/monitor.h"
#include "io/store/byte_store.h"

namespace clyoke::exec {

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
