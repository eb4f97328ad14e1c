#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "schedule/budget.h"
#include "schedule/contention_probe.h"
#include "schedule/worker_model.h"

// Speculative execution, like MapReduce's backup tasks: the same work
// runs on several workers, and the first result wins.
namespace clyoke::schedule {

/// The worker that would soonest finish the attempt of an overdue `owner` in its place.
std::optional<WorkerId> replace_overdue(std::span<const WorkerModel> workers,
                                        const WorkerModel& owner, const Attempt& attempt,
                                        const Bounds& bounds, Time now);

/// A worker with nothing to do that would finish the attempt well before its `owner`.
std::optional<WorkerId> overtake(std::span<const WorkerModel> workers, const ContentionProbe& probe,
                                 const WorkerModel& owner, const Attempt& attempt, Time now);

/// Finds the worker that will finish a chain of steps first, when the chain cannot be split and its
/// length may be unknown. Several run it from the start, and one leaves as soon as another is both
/// further on and as fast. A late but fast worker thus takes over only if it really catches up.
class SpeculativeLoop {
 public:
  void enter(WorkerId worker) { runners_[worker] = {}; }
  void leave(WorkerId worker) { runners_.erase(worker); }

  /// The worker has done `steps` in all.
  void advance(WorkerId worker, std::uint64_t steps, Time now);
  /// Whether the worker should leave.
  bool is_beaten(WorkerId worker, Time now) const;

 private:
  struct Runner {
    std::uint64_t steps = 0;
    Time reported = 0;
    /// Of its latest batch. Its first, which holds the first launch, is not timed.
    std::uint64_t batch = 0;
    std::optional<Time> step_time;
  };

  std::map<WorkerId, Runner> runners_;
};

}  // namespace clyoke::schedule
