#pragma once

#include <memory>

#include "run/device_selector.h"
#include "run/inbox.h"
#include "run/monitor.h"
#include "run/prepare/loaded_job.h"
#include "run/resources.h"

namespace clyoke::run {

/// Runs a stream job, and returns once its outputs are complete. `context` must report changes of
/// the input to `inbox`.
void run_stream(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                Resources& resources, Monitor& monitor, const std::shared_ptr<Inbox>& inbox,
                const io::ReadContext& context, DeviceSelector& selector);

}  // namespace clyoke::run
