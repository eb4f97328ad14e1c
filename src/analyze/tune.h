#pragma once

#include "analyze/workload.h"
#include "clyoke/analysis.h"

namespace clyoke::analyze {

/// Tunes one device after another, so that none disturbs another's times, and keeps the winners.
/// Throws if no setting works on any device.
TuneReport tune(Workload& workload, exec::Resources& resources, const TuneOptions& options);

}  // namespace clyoke::analyze
