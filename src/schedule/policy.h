#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <vector>

#include "schedule/contention_probe.h"
#include "schedule/team.h"
#include "schedule/types.h"
#include "schedule/worker_model.h"

namespace clyoke::schedule {

/// Decides who gets how much. Observations go in and sizes come out.
class Policy {
 public:
  /// With a `fixed_size` nothing adapts: every worker gets that size whenever it has a free queue.
  Policy(std::size_t workers, std::optional<Size> fixed_size);

  /// The worker has opened and can take chunks.
  void join(WorkerId worker, const WorkerTraits& traits, Time now);
  /// The worker takes no more chunks, and those that it holds will not finish.
  void retire(WorkerId worker, Time now);

  /// The size of the chunk to dispatch to `worker` now, or 0 for none. Ask again after any event,
  /// and every few milliseconds.
  Size next_size(WorkerId worker, const Supply& supply, Time now);

  /// The size may differ from the one advised, since sources cut where they can.
  void dispatched(Ticket ticket, WorkerId worker, Size size, Time now);
  /// The chunk has been read, and has gone into one of the worker's queues. Reading may have shown
  /// that it is smaller or larger than it was dispatched.
  void started(Ticket ticket, Size size, Time now);
  void finished(Ticket ticket, Time now);
  /// The attempt ended with no result and says nothing about the worker's speed.
  void dropped(Ticket ticket, Time now);
  /// One more chunk has been written.
  void committed();

  /// Who should run again the chunk that holds up the commits, if its latest attempt is overdue.
  std::optional<WorkerId> backup_worker(Ticket latest_attempt, Time now) const;

  /// The worker gets no chunks for now, because the total rate is higher without it.
  bool is_excluded(WorkerId worker) const;

 private:
  void refresh(const Supply& supply, Time now);
  double wanted_size(WorkerId worker, const Supply& supply, Time now) const;
  bool is_last_resort(WorkerId worker, Time now) const;
  Size cut_to_supply(double wanted, const WorkerModel& worker, const Supply& supply,
                     Time now) const;
  bool is_drained(const Supply& supply) const;
  WorkerModel* release_owner(Ticket ticket);

  std::optional<Size> fixed_size_;
  std::vector<WorkerModel> workers_;
  std::unordered_map<Ticket, WorkerId> owners_;
  ContentionProbe probe_;

  Team team_;
  /// As it was at the last request.
  Supply supply_;
  /// Summing the team up only once in so many calls keeps the cost of a call constant.
  std::size_t calls_until_refresh_ = 0;

  /// The worker that was last advised a size. A chunk dispatched to any other is a second attempt.
  std::optional<WorkerId> advised_;
  std::size_t uncommitted_chunks_ = 0;
  /// The last dispatch or join, from which a slow source is waited for.
  Time last_dispatched_ = 0;
};

}  // namespace clyoke::schedule
