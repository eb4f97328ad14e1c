#pragma once

#include "analyze/workload.h"
#include "clyoke/analysis.h"

namespace clyoke::analyze {

/// Of the [[run]] kernels as that device would build them. A buffer that they do not take has none.
std::vector<BufferPattern> patterns_of(const job::Plan& plan, const device::Info& device);

/// Examines each device, then compares the devices with each other and with the known answers.
CheckReport check(Workload& workload, exec::Resources& resources, const CheckOptions& options);

/// Tunes one device after another, so that none disturbs another's times, and keeps the winners.
/// Throws if no setting works on any device.
TuneReport tune(Workload& workload, exec::Resources& resources, const TuneOptions& options);

/// Sets the report's `limit` and `advice` from its measurements.
void name_limit(Report& report);

}  // namespace clyoke::analyze
