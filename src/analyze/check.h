#pragma once

#include "analyze/workload.h"
#include "clyoke/analysis.h"

namespace clyoke::analyze {

/// Examines each device, then compares the devices with each other and with the known answers.
CheckReport check(Workload& workload, exec::Resources& resources, const CheckOptions& options);

}  // namespace clyoke::analyze
