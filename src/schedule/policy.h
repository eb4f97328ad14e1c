#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "schedule/budget.h"
#include "schedule/contention_probe.h"
#include "schedule/sizing.h"
#include "schedule/worker_model.h"

namespace clyoke::schedule {

/// Decides who gets how much. Observations go in and sizes come out.
///
/// A size starts from what keeps the worker full (sizing.h). It is cut to what memory and other
/// runs allow (budget.h), within what the device can hold (capacity.h). Late work runs again
/// elsewhere (speculation.h).
///
/// The policy also holds the one record of a run's attempts, since it must know them all anyway.
/// Several may be at the same work, which is known by where it begins. The first to finish wins.
class Policy {
 public:
  /// With a `fixed_size` nothing adapts: every worker gets that size whenever it has a free queue.
  Policy(std::size_t workers, std::optional<Size> fixed_size, Budget budget = {});

  /// The worker has opened and can take chunks.
  void join(WorkerId worker, const Capacity& capacity, Time now);
  /// The worker takes no more chunks.
  void retire(WorkerId worker, Time now);
  WorkerLimits& limits(WorkerId worker) { return limits_[worker]; }

  /// The size of the chunk to dispatch to `worker` now, or 0 for none. Ask again after any event,
  /// and every few milliseconds.
  Size next_size(WorkerId worker, const Supply& supply, Time now);
  /// Who should run again the work that begins there, if its latest attempt is overdue.
  std::optional<WorkerId> backup_worker(Size begin, Time now) const;
  /// The worker gets no chunks for now, because the total rate is higher without it.
  bool is_excluded(WorkerId worker) const;

  /// The size may differ from the one advised, since sources cut where they can.
  AttemptId dispatched(WorkerId worker, Range work, Time now);
  /// The chunk has been read, and has gone into one of the worker's queues. Reading may have shown
  /// that it is smaller or larger than the size that was dispatched.
  void started(AttemptId id, Size size, Time now) { workers_[id.worker].start(id, size, now); }
  /// These end an attempt and return its record. If one that is needed finishes, its rivals are
  /// needed no longer. One that is dropped has no result, and says nothing of the worker's speed.
  Attempt finished(AttemptId id, Time now);
  Attempt dropped(AttemptId id, Time now) { return workers_[id.worker].drop(id, now); }
  /// The attempt's result will not be used.
  void abandon(AttemptId id) { workers_[id.worker].abandon(id); }
  /// The work that begins there has its result, so no attempt at it is needed.
  void settle(Size begin);
  /// The driver refuses the memory for an attempt. Returns false if smaller chunks will not help.
  bool back_off(WorkerId worker);

  const std::vector<Attempt>& attempts(WorkerId worker) const {
    return workers_[worker].attempts();
  }
  /// The latest needed attempt at the work that begins there, or null.
  const Attempt* latest_at(Size begin) const;

 private:
  void refresh(Time now);
  double wanted_size(WorkerId worker, Time now) const;
  bool is_last_resort(WorkerId worker, Time now) const;
  Size cut_to_supply(double wanted, const WorkerModel& worker, Time now) const;

  std::optional<Size> fixed_size_;
  Budget budget_;
  std::vector<WorkerModel> workers_;
  std::vector<WorkerLimits> limits_;
  std::size_t present_ = 0;
  std::uint64_t attempts_made_ = 0;
  ContentionProbe probe_;

  Team team_;
  /// As they were at the last request.
  Bounds bounds_;
  /// Summing the team up only once in so many calls keeps the cost of a call constant.
  std::size_t calls_until_refresh_ = 0;
  /// The last dispatch or join, from which a slow source is waited for.
  Time last_dispatched_ = 0;
};

}  // namespace clyoke::schedule
