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
constexpr Time leeway = 0.1;
constexpr Time memory_of_sharing = 1;
/// One run's kernels fill each other's tails, and those of different runs may not. So a run that
/// has its turn keeps it for this long.
constexpr Time turn = 0.04;

}  // namespace

void FairShare::join(RunId run, double share) {
  accounts_.try_emplace(run, Account{share, front_});
}

std::optional<FairShare::RunId> FairShare::pick(std::span<const RunId> ready, Time now) {
  if (ready.empty()) return std::nullopt;
  int filling = 0;
  Time queued = 0;
  Time least_running = never;
  double load = 0;
  bool has_company = ready.size() > 1;
  for (const auto& [ticket, task] : tasks_) {
    if (fills_device(task.occupancy)) {
      if (filling++ > 0) queued += task.guess > 0 ? task.guess : least_queued_time;
      least_running = std::min(least_running, accounts_.at(task.run).charged);
    }
    load += task.occupancy;
    has_company = has_company || task.run != ready.front();
  }
  if (has_company) shared_until_ = now + memory_of_sharing;

  const bool is_queue_short = filling < most_filling_tasks && queued < least_queued_time;
  Time least = never;
  double largest_share = 0;
  for (const RunId run : ready) {
    Account& account = accounts_.at(run);
    account.charged = std::max(account.charged, front_ - leeway / account.share);
    least = std::min(least, account.charged);
    largest_share = std::max(largest_share, account.share);
  }
  front_ = std::max(front_, std::min(least, least_running));
  const auto standing = [&](RunId run) {
    return accounts_.at(run).charged - (run == last_filler_ ? turn / largest_share : 0);
  };
  std::optional<RunId> best;
  for (const RunId run : ready) {
    const Account& account = accounts_.at(run);
    // A run that is behind may lack a task only because all its lanes are in the queue.
    const bool can_queue =
        filling < usual_filling_tasks || (is_queue_short && account.charged <= least_running);
    // Light work starts at once, and does not end a turn.
    const bool has_room = fills_device(account.occupancy)
                              ? can_queue
                              : load < 1 || account.charged <= least + leeway / account.share;
    if (!has_room && is_shared(now)) continue;
    if (!fills_device(account.occupancy) && is_shared(now)) return run;
    if (!best || standing(run) < standing(*best)) best = run;
  }
  return best;
}

Ticket FairShare::started(RunId run, double occupancy, Time now) {
  Account& account = accounts_.at(run);
  account.occupancy = occupancy;
  if (fills_device(occupancy)) last_filler_ = run;
  account.charged += account.task_time / account.share;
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
  account.charged += (taken - ended.guess) / account.share;
  account.task_time = taken;
  // Time that nobody else wanted is not held against it.
  if (!is_shared(now)) front_ = account.charged;
  return taken;
}

}  // namespace clyoke::schedule
