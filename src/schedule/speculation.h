#pragma once

#include <optional>
#include <span>

#include "schedule/budget.h"
#include "schedule/contention_probe.h"
#include "schedule/worker_model.h"

namespace clyoke::schedule {

/// The worker that would soonest finish the attempt of an overdue `owner` in its place.
std::optional<WorkerId> replace_overdue(std::span<const WorkerModel> workers,
                                        const WorkerModel& owner, const Attempt& attempt,
                                        const Bounds& bounds, Time now);

/// A worker with nothing to do that would finish the attempt well before its `owner`.
std::optional<WorkerId> overtake(std::span<const WorkerModel> workers, const ContentionProbe& probe,
                                 const WorkerModel& owner, const Attempt& attempt, Time now);

}  // namespace clyoke::schedule
