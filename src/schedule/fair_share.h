#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "schedule/types.h"

namespace clyoke::schedule {

/// Divides one device's time among runs by weighted fair queueing, as Linux's CFS does a core's. A
/// run's virtual time is what its tasks have taken, over its share, and the least goes next.
///
/// A task's occupancy is the part of the device that it can keep busy. Tasks that fill the device
/// must run in the order of their start, so that each can be charged exactly. The others run beside
/// them, and are charged in proportion to their occupancy.
class FairShare {
 public:
  using RunId = std::uint64_t;
  using Ticket = std::uint64_t;

  static bool fills_device(double occupancy) { return occupancy >= 0.75; }

  void join(RunId run, double share);
  /// The run has no task on the device, and will have no more.
  void leave(RunId run) { accounts_.erase(run); }

  /// Which of the runs that have a task ready may start it now, if any.
  std::optional<RunId> pick(std::span<const RunId> ready, Time now);

  Ticket started(RunId run, double occupancy, Time now);
  /// Returns the time that the task is charged.
  Time ended(Ticket task, Time now);

  /// Whether runs have met on the device of late.
  bool is_shared(Time now) const { return now < shared_until_; }

 private:
  struct Account {
    double share = 1;
    /// Tasks that are on the device count at a guess.
    Time virtual_time = 0;
    /// Of its latest task. A newcomer is taken to be light, and so never waits for a turn.
    double occupancy = 0;
    Time task_time = 0;
  };
  struct Task {
    RunId run;
    double occupancy;
    Time started;
    Time guess;
  };

  /// What is on the device.
  struct InFlight;
  InFlight in_flight() const;

  std::map<RunId, Account> accounts_;
  std::map<Ticket, Task> tasks_;
  Ticket next_ticket_ = 0;
  std::optional<RunId> last_filler_;
  /// The virtual time of the run that was furthest behind, when it last got its turn.
  Time min_virtual_time_ = 0;
  Time last_filling_end_ = 0;
  Time shared_until_ = 0;
};

}  // namespace clyoke::schedule
