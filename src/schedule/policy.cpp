#include "schedule/policy.h"

#include <algorithm>
#include <cmath>

#include "schedule/speculation.h"

namespace clyoke::schedule {
namespace {

// By how much an attempt may overrun, beyond what its size allows for.
constexpr Time adaptive_patience = 0.05;
constexpr Time fixed_patience = 3.0;

// How long an idle worker waits for a slow source to make up a whole chunk.
constexpr Time input_wait = 0.005;
// The least part of the wanted size that is worth dispatching while more is to come.
constexpr double least_part_when_busy = 0.5;
constexpr double least_part_when_idle = 0.125;

constexpr Time refresh_interval = 0.001;

}  // namespace

Policy::Policy(std::size_t workers, std::optional<Size> fixed_size, Budget budget)
    : fixed_size_(fixed_size),
      budget_(budget),
      workers_(workers),
      limits_(workers),
      probe_(workers) {}

void Policy::join(WorkerId worker, const Capacity& capacity, Time now) {
  workers_[worker] =
      WorkerModel(capacity.traits, fixed_size_ ? fixed_patience : adaptive_patience, now);
  limits_[worker] = {capacity};
  ++present_;
  probe_.note_join(now);
  last_dispatched_ = now;
  calls_until_refresh_ = 0;
}

void Policy::retire(WorkerId worker, Time now) {
  if (!workers_[worker].is_present()) return;
  workers_[worker].retire();
  --present_;
  probe_.restart(now);
  calls_until_refresh_ = 0;
}

Size Policy::next_size(WorkerId worker, const Supply& supply, Time now) {
  const WorkerModel& asker = workers_[worker];
  OomBackoff& backoff = limits_[worker].backoff;
  if (backoff.is_paused() && asker.is_idle()) backoff.idle(now);
  if (!asker.is_present() || backoff.is_paused()) return 0;
  if (supply.held_bytes == 0 && bounds_.held_bytes > 0) calls_until_refresh_ = 0;
  bounds_ = budget_.bounds(supply, limits_[worker], present_, fixed_size_);
  if (supply.ready == 0) return 0;
  if (calls_until_refresh_ == 0 || now - team_.summed_at > refresh_interval) refresh(now);
  --calls_until_refresh_;
  if (asker.is_full()) return 0;

  double wanted = wanted_size(worker, now);
  if (wanted == 0 && supply.held_bytes == 0 && is_last_resort(worker, now)) {
    wanted = static_cast<double>(fixed_size_.value_or(asker.traits().first_size));
  }
  return wanted > 0 ? cut_to_supply(wanted, asker, now) : 0;
}

AttemptId Policy::dispatched(WorkerId worker, Range work, Time now) {
  const AttemptId id{worker, attempts_made_++};
  last_dispatched_ = now;
  workers_[worker].dispatch(id, work, now);
  if (workers_[worker].speed().is_known()) team_.backlog += static_cast<double>(work.size());
  return id;
}

Attempt Policy::finished(AttemptId id, Time now) {
  WorkerModel& owner = workers_[id.worker];
  const double rate_before = owner.speed().rate();
  const Attempt attempt = owner.finish(id, now);
  if (attempt.is_needed) settle(attempt.work.begin);
  // A range that holds no record never starts.
  if (!attempt.started) return attempt;
  probe_.count_finished(attempt.size);
  limits_[id.worker].backoff.finished(attempt.dispatched, now);
  // Sums that hold a rate far from the true one would misjudge every share.
  const double change = std::abs(owner.speed().rate() - rate_before);
  if (change * static_cast<double>(team_.size) > team_.rate / 4) calls_until_refresh_ = 0;
  return attempt;
}

void Policy::settle(Size begin) {
  while (const Attempt* rival = latest_at(begin)) abandon(rival->id);
}

bool Policy::back_off(WorkerId worker) {
  if (fixed_size_) return false;
  const auto size_of = [](const Attempt& attempt) { return attempt.work.size(); };
  OomBackoff& backoff = limits_[worker].backoff;
  backoff.refused(size_of(std::ranges::max(attempts(worker), {}, size_of)));
  return !backoff.is_hopeless();
}

const Attempt* Policy::latest_at(Size begin) const {
  const Attempt* latest = nullptr;
  for (const WorkerModel& worker : workers_) {
    for (const Attempt& attempt : worker.attempts()) {
      if (!attempt.is_needed || attempt.work.begin != begin) continue;
      if (latest == nullptr || attempt.id.number > latest->id.number) latest = &attempt;
    }
  }
  return latest;
}

std::optional<WorkerId> Policy::backup_worker(Size begin, Time now) const {
  const Attempt* attempt = latest_at(begin);
  if (attempt == nullptr) return std::nullopt;
  const WorkerModel& owner = workers_[attempt->id.worker];
  // Workers that idle for want of input are not held up by this one.
  const bool input_is_the_limit = bounds_.growing && bounds_.room > bounds_.window / 2;
  std::optional<WorkerId> backup;
  if (owner.is_overdue(now)) {
    backup = replace_overdue(workers_, owner, *attempt, bounds_, now);
  } else if (!fixed_size_ && !input_is_the_limit) {
    backup = overtake(workers_, probe_, owner, *attempt, now);
  }
  return backup && !limits_[*backup].backoff.is_paused() ? backup : std::nullopt;
}

bool Policy::is_excluded(WorkerId worker) const {
  return probe_.is_excluded(worker) ||
         (!fixed_size_ && workers_[worker].speed().is_trusted() && team_.leader != worker &&
          stalls_window(workers_[worker], team_, bounds_.window));
}

void Policy::refresh(Time now) {
  calls_until_refresh_ = workers_.size();

  if (!fixed_size_) {
    std::optional<Time> time_left;
    if (bounds_.remaining && team_.rate > 0) {
      time_left = static_cast<double>(*bounds_.remaining) / team_.rate;
    }
    probe_.update(workers_, time_left, now);
  }
  team_ = sum_up(workers_, probe_, now);
  if (!team_.leader && probe_.pauses_anyone()) {
    probe_.restart(now);
    team_ = sum_up(workers_, probe_, now);
  }
}

double Policy::wanted_size(WorkerId worker, Time now) const {
  const WorkerModel& asker = workers_[worker];
  if (asker.is_overdue(now) || !team_.leader) return 0;
  if (fixed_size_) {
    return asker.held_chunks() < asker.traits().queues ? static_cast<double>(*fixed_size_) : 0;
  }
  if (probe_.is_paused(worker)) return 0;

  // The sums may date from when this worker was overdue.
  if (asker.speed().is_known() && team_.rate == 0) return 0;

  const Request request{asker, workers_[*team_.leader], team_, bounds_, now};
  if (!asker.speed().is_known()) return initial_size(request);
  const double size = steady_size(request);
  if (size == 0 || !bounds_.remaining) return size;
  const auto remaining = static_cast<double>(std::max(*bounds_.remaining, bounds_.ready));
  return tail_size(request, size, remaining);
}

/// Who takes a chunk against the rules when the run would otherwise stand still.
bool Policy::is_last_resort(WorkerId worker, Time now) const {
  if (!team_.leader || team_.leader == worker) return true;
  return workers_[*team_.leader].is_full() && !workers_[worker].is_overdue(now);
}

Size Policy::cut_to_supply(double wanted, const WorkerModel& worker, Time now) const {
  const Size largest = std::max<Size>(bounds_.largest, 1);
  Size size =
      wanted < static_cast<double>(largest) ? static_cast<Size>(std::ceil(wanted)) : largest;
  const double part = worker.is_idle() ? least_part_when_idle : least_part_when_busy;
  const auto is_enough = [&](Size available) {
    return fixed_size_ ? available >= size
                       : static_cast<double>(available) >= part * static_cast<double>(size);
  };

  const bool may_wait = !worker.is_idle() || now - last_dispatched_ < input_wait;
  if (bounds_.growing && !is_enough(bounds_.ready) && may_wait) return 0;
  size = std::min(size, bounds_.ready);
  if (is_enough(bounds_.room)) return std::min(size, bounds_.room);
  // Waiting will not make more room.
  return bounds_.held_bytes == 0 ? std::min(size, std::max<Size>(bounds_.room, 1)) : 0;
}

}  // namespace clyoke::schedule
