#pragma once

#include <memory>

#include "base/event_queue.h"
#include "exec/device_selector.h"
#include "exec/monitor.h"
#include "exec/resources.h"
#include "io/store/byte_store.h"
#include "job/plan.h"

namespace clyoke::exec {

/// Runs a stream job, and returns once its outputs are complete. `context` must report changes of
/// the input to `event_queue`.
void run_stream(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                Resources& resources, Monitor& monitor,
                const std::shared_ptr<EventQueue>& event_queue, const io::ReadContext& context,
                DeviceSelector& selector);

}  // namespace clyoke::exec
