#pragma once

#include <memory>

#include "clyoke/run_options.h"
#include "exec/device_selector.h"
#include "exec/monitor.h"
#include "exec/resources.h"
#include "job/spec.h"

namespace clyoke::exec {

/// The job that a bare kernel implies, which is compiled for that once. Any other job is itself.
std::shared_ptr<const job::Spec> completed(const std::shared_ptr<const job::Spec>& outline,
                                           const std::string& kernel, Resources& resources,
                                           const Interrupt& interrupt,
                                           const DeviceSelector* selector = nullptr);

/// Runs a job from start to end on the calling thread, which must be the run's own.
void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor);

}  // namespace clyoke::exec
