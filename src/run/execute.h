#pragma once

#include <memory>

#include "clyoke/run_options.h"
#include "job/spec.h"
#include "run/monitor.h"
#include "run/resources.h"

namespace clyoke::run {

/// Runs a job from start to end on the calling thread, which must be the run's own.
void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor);

}  // namespace clyoke::run
