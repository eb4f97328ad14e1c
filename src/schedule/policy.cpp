#include "schedule/policy.h"

#include <algorithm>
#include <cmath>

#include "schedule/sizing.h"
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

Policy::Policy(std::size_t workers, std::optional<Size> fixed_size)
    : fixed_size_(fixed_size), workers_(workers), probe_(workers) {}

void Policy::join(WorkerId worker, const WorkerTraits& traits, Time now) {
  workers_[worker] = WorkerModel(traits, fixed_size_ ? fixed_patience : adaptive_patience, now);
  probe_.note_join(now);
  last_dispatched_ = now;
  calls_until_refresh_ = 0;
}

void Policy::retire(WorkerId worker, Time now) {
  workers_[worker].retire();
  std::erase_if(owners_, [&](const auto& entry) { return entry.second == worker; });
  probe_.restart(now);
  calls_until_refresh_ = 0;
}

Size Policy::next_size(WorkerId worker, const Supply& supply, Time now) {
  advised_.reset();
  supply_ = supply;
  const WorkerModel& asker = workers_[worker];
  if (!asker.is_present() || supply.ready == 0) return 0;
  if (calls_until_refresh_ == 0 || now - team_.summed_at > refresh_interval) refresh(supply, now);
  --calls_until_refresh_;
  if (asker.is_full()) return 0;

  double wanted = wanted_size(worker, supply, now);
  if (wanted == 0 && is_drained(supply) && is_last_resort(worker, now)) {
    wanted = static_cast<double>(fixed_size_.value_or(asker.traits().first_size));
  }
  const Size size = wanted > 0 ? cut_to_supply(wanted, asker, supply, now) : 0;
  if (size > 0) advised_ = worker;
  return size;
}

void Policy::dispatched(Ticket ticket, WorkerId worker, Size size, Time now) {
  if (advised_ == worker) ++uncommitted_chunks_;
  advised_.reset();
  last_dispatched_ = now;
  owners_[ticket] = worker;
  workers_[worker].dispatch(ticket, size, now);
  if (workers_[worker].speed().is_known()) team_.backlog += static_cast<double>(size);
}

void Policy::started(Ticket ticket, Size size, Time now) {
  const auto owner = owners_.find(ticket);
  if (owner != owners_.end()) workers_[owner->second].start(ticket, size, now);
}

void Policy::finished(Ticket ticket, Time now) {
  WorkerModel* owner = release_owner(ticket);
  if (owner == nullptr) return;
  const double rate_before = owner->speed().rate();
  probe_.count_finished(owner->finish(ticket, now));
  // Sums that hold a rate far from the true one would misjudge every share.
  const double change = std::abs(owner->speed().rate() - rate_before);
  if (change * static_cast<double>(team_.members) > team_.rate / 4) calls_until_refresh_ = 0;
}

void Policy::dropped(Ticket ticket, Time now) {
  if (WorkerModel* owner = release_owner(ticket)) owner->drop(ticket, now);
}

void Policy::committed() {
  if (uncommitted_chunks_ > 0) --uncommitted_chunks_;
  if (uncommitted_chunks_ == 0) calls_until_refresh_ = 0;
}

std::optional<WorkerId> Policy::backup_worker(Ticket latest_attempt, Time now) const {
  const auto found = owners_.find(latest_attempt);
  if (found == owners_.end()) return std::nullopt;
  const WorkerModel& owner = workers_[found->second];
  const Attempt& attempt = owner.attempt(latest_attempt);
  if (owner.is_overdue(now)) return replace_overdue(workers_, owner, attempt, supply_, now);
  // Workers that idle for want of input are not held up by this one.
  const bool input_is_the_limit = supply_.growing && supply_.room > supply_.window / 2;
  if (fixed_size_ || input_is_the_limit) return std::nullopt;
  return overtake(workers_, probe_, owner, attempt, now);
}

bool Policy::is_excluded(WorkerId worker) const {
  return probe_.is_excluded(worker) ||
         (!fixed_size_ && workers_[worker].speed().is_trusted() && team_.leader != worker &&
          stalls_window(workers_[worker], team_, supply_.window));
}

void Policy::refresh(const Supply& supply, Time now) {
  calls_until_refresh_ = workers_.size();

  if (!fixed_size_) {
    std::optional<Time> time_left;
    if (supply.remaining && team_.rate > 0) {
      time_left = static_cast<double>(*supply.remaining) / team_.rate;
    }
    probe_.update(workers_, time_left, now);
  }
  team_ = sum_up(workers_, probe_, now);
  if (!team_.leader && probe_.pauses_anyone()) {
    probe_.restart(now);
    team_ = sum_up(workers_, probe_, now);
  }
}

double Policy::wanted_size(WorkerId worker, const Supply& supply, Time now) const {
  const WorkerModel& asker = workers_[worker];
  if (asker.is_overdue(now) || !team_.leader) return 0;
  if (fixed_size_) {
    return asker.held_chunks() < asker.traits().queues ? static_cast<double>(*fixed_size_) : 0;
  }
  if (probe_.is_paused(worker)) return 0;

  // The sums may date from when this worker was overdue.
  if (asker.speed().is_known() && team_.rate == 0) return 0;

  const Request request{asker, workers_[*team_.leader], team_, supply, now};
  if (!asker.speed().is_known()) return probe_size(request);
  const double size = steady_size(request);
  if (size == 0 || !supply.remaining) return size;
  const auto remaining = static_cast<double>(std::max(*supply.remaining, supply.ready));
  return tail_size(request, size, remaining);
}

/// Who takes a chunk against the rules when the run would otherwise stand still.
bool Policy::is_last_resort(WorkerId worker, Time now) const {
  if (!team_.leader || team_.leader == worker) return true;
  return workers_[*team_.leader].is_full() && !workers_[worker].is_overdue(now);
}

Size Policy::cut_to_supply(double wanted, const WorkerModel& worker, const Supply& supply,
                           Time now) const {
  const Size largest = std::max<Size>(supply.largest, 1);
  Size size =
      wanted < static_cast<double>(largest) ? static_cast<Size>(std::ceil(wanted)) : largest;
  const double part = worker.is_idle() ? least_part_when_idle : least_part_when_busy;
  const auto is_enough = [&](Size available) {
    return fixed_size_ ? available >= size
                       : static_cast<double>(available) >= part * static_cast<double>(size);
  };

  const bool may_wait = !worker.is_idle() || now - last_dispatched_ < input_wait;
  if (supply.growing && !is_enough(supply.ready) && may_wait) return 0;
  size = std::min(size, supply.ready);
  if (is_enough(supply.room)) return std::min(size, supply.room);
  // Waiting will not make more room.
  return is_drained(supply) ? std::min(size, std::max<Size>(supply.room, 1)) : 0;
}

bool Policy::is_drained(const Supply& supply) const {
  return uncommitted_chunks_ == 0 || (supply.window > 0 && supply.room >= supply.window);
}

WorkerModel* Policy::release_owner(Ticket ticket) {
  const auto entry = owners_.extract(ticket);
  return entry ? &workers_[entry.mapped()] : nullptr;
}

}  // namespace clyoke::schedule
