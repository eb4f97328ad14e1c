#pragma once

#include <memory>

#include "base/event_queue.h"
#include "clyoke/run_options.h"
#include "exec/monitor.h"
#include "exec/resources.h"
#include "io/store/byte_store.h"
#include "job/spec.h"

namespace clyoke::exec {

/// Runs a resident job, or each member of its sweep, and returns once the outputs are complete.
void run_resident(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                  Resources& resources, Monitor& monitor,
                  const std::shared_ptr<EventQueue>& event_queue, const io::ReadContext& context);

}  // namespace clyoke::exec
