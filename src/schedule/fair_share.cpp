#include "schedule/fair_share.h"

#include <algorithm>

namespace clyoke::schedule {
namespace {

/// One computes while the next uploads. More would make other runs wait, so they are queued only
/// while those behind the first would end before the feeder had seen it end and sent another.
constexpr int usual_filling_tasks = 2;
constexpr int most_filling_tasks = 6;
constexpr Time least_queued_time = 0.004;
/// How much of its time a run may save up while it has no task ready, or take in advance.
constexpr Time most_lag = 0.1;
constexpr Time memory_of_sharing = 1;
/// One run's kernels fill each other's tails, and those of different runs may not. So a run that
/// has its turn keeps it for this long.
constexpr Time quantum = 0.04;

}  // namespace

void FairShare::join(RunId run, double share) {
  accounts_.try_emplace(run, Account{share, min_virtual_time_});
}

struct FairShare::InFlight {
  int filling = 0;
  /// The guessed time of the filling tasks behind the first.
  Time behind_first = 0;
  /// The least virtual time among the runs of the filling tasks.
  Time least_virtual_time = never;
  double load = 0;

  bool has_room_for(const Account& account, Time least_ready) const {
    if (!fills_device(account.occupancy)) {
      return load < 1 || account.virtual_time <= least_ready + most_lag / account.share;
    }
    // A run that is behind may lack a task only because all its queues are busy.
    return filling < usual_filling_tasks ||
           (filling < most_filling_tasks && behind_first < least_queued_time &&
            account.virtual_time <= least_virtual_time);
  }
};

FairShare::InFlight FairShare::in_flight() const {
  InFlight running;
  for (const auto& [ticket, task] : tasks_) {
    running.load += task.occupancy;
    if (!fills_device(task.occupancy)) continue;
    const Time guess = task.guess > 0 ? task.guess : least_queued_time;
    if (running.filling++ > 0) running.behind_first += guess;
    running.least_virtual_time =
        std::min(running.least_virtual_time, accounts_.at(task.run).virtual_time);
  }
  return running;
}

std::optional<FairShare::RunId> FairShare::pick(std::span<const RunId> ready, Time now) {
  if (ready.empty()) return std::nullopt;
  const auto is_anothers = [&](const auto& entry) { return entry.second.run != ready.front(); };
  if (ready.size() > 1 || std::ranges::any_of(tasks_, is_anothers))
    shared_until_ = now + memory_of_sharing;

  const InFlight running = in_flight();
  Time least = never;
  double largest_share = 0;
  for (const RunId run : ready) {
    Account& account = accounts_.at(run);
    account.virtual_time =
        std::max(account.virtual_time, min_virtual_time_ - most_lag / account.share);
    least = std::min(least, account.virtual_time);
    largest_share = std::max(largest_share, account.share);
  }
  min_virtual_time_ = std::max(min_virtual_time_, std::min(least, running.least_virtual_time));
  if (!is_shared(now)) return ready.front();

  const auto standing = [&](RunId run) {
    return accounts_.at(run).virtual_time - (run == last_filler_ ? quantum / largest_share : 0);
  };
  std::optional<RunId> best;
  for (const RunId run : ready) {
    const Account& account = accounts_.at(run);
    if (!running.has_room_for(account, least)) continue;
    // Light work starts at once, and does not end a turn.
    if (!fills_device(account.occupancy)) return run;
    if (!best || standing(run) < standing(*best)) best = run;
  }
  return best;
}

FairShare::Ticket FairShare::started(RunId run, double occupancy, Time now) {
  Account& account = accounts_.at(run);
  account.occupancy = occupancy;
  if (fills_device(occupancy)) last_filler_ = run;
  account.virtual_time += account.task_time / account.share;
  tasks_[next_ticket_] = {run, occupancy, now, account.task_time};
  return next_ticket_++;
}

Time FairShare::ended(Ticket task, Time now) {
  const Task ended = tasks_.extract(task).mapped();
  Time taken = (now - ended.started) * ended.occupancy;
  if (fills_device(ended.occupancy)) {
    taken = now - std::max(ended.started, last_filling_end_);
    last_filling_end_ = now;
  }
  Account& account = accounts_.at(ended.run);
  account.virtual_time += (taken - ended.guess) / account.share;
  account.task_time = taken;
  // Time that nobody else wanted is not held against it.
  if (!is_shared(now)) min_virtual_time_ = account.virtual_time;
  return taken;
}

}  // namespace clyoke::schedule
