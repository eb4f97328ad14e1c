#include "schedule/resting.h"

#include <algorithm>
#include <functional>

namespace clyoke::schedule {
namespace {

constexpr Time shortest_phase = 0.015;
constexpr double phase_turnarounds = 6;
// A smaller line-up must win by more than the error of measurement.
constexpr double resting_gain = 1.03;

// Trials may lose this part of the run's time, and a little more so that short runs get one.
constexpr double affordable_part = 0.007;
constexpr Time affordable_anyway = 0.012;
constexpr Time affordable_when_competing = 0.05;
// The part of the total rate that waking a worker is expected to lose.
constexpr double waking_stake = 0.2;

constexpr double first_pause = 4;
constexpr double pause_growth = 3;
constexpr double longest_pause = 500;
// A round covers the slowest workers, as those cost least to try without.
constexpr std::size_t most_trials = 8;

std::ptrdiff_t count_benched(const std::vector<bool>& bench) {
  return std::count(bench.begin(), bench.end(), true);
}

}  // namespace

Resting::Resting(std::size_t workers) : resting_(workers), benched_(workers) {}

void Resting::restart(Time now) {
  if (!run_began_) run_began_ = now;
  resting_.assign(resting_.size(), false);
  benched_ = resting_;
  round_.clear();
  next_round_ = now;
  pause_ = first_pause;
  begin_phase(now);
}

void Resting::update(std::span<const Worker> workers, std::optional<Time> time_left, Time now) {
  Time turnaround = 0;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const Worker& worker = workers[id];
    if (worker.is_idle() || worker.is_overdue(now)) continue;
    turnaround = std::max(turnaround, worker.turnaround());
    // Neither a worker that is warming up nor one that is draining shows the line-up's rate.
    if (!worker.speed().is_trusted() || benched_[id]) {
      mark_.reset();
      return;
    }
  }
  if (!mark_) {
    if (now - phase_began_ >= turnaround) mark_ = Mark{now, finished_};
    return;
  }
  const Time length = now - mark_->time;
  if (length < std::max(shortest_phase, phase_turnarounds * turnaround)) return;
  const double rate = (finished_ - mark_->finished) / length;

  if (benched_ != resting_) {
    conclude_trial(rate, now);
  } else {
    usual_rate_ = rate;
    usual_length_ = length + turnaround;
    mark_ = Mark{now, finished_};
    if (rate > 0) consider_trial(workers, time_left, now);
  }
}

bool Resting::benches_anyone() const {
  return count_benched(benched_) > 0;
}

void Resting::begin_phase(Time now) {
  phase_began_ = now;
  mark_.reset();
}

void Resting::consider_trial(std::span<const Worker> workers, std::optional<Time> time_left,
                             Time now) {
  if (round_.empty() && now >= next_round_) plan_round(workers);
  if (round_.empty() || time_left.value_or(never) < 2 * usual_length_) return;

  const Time run_time = now - *run_began_ + time_left.value_or(0);
  const Time affordable = affordable_part * run_time +
                          (workers_compete_ ? affordable_when_competing : affordable_anyway);
  stake_ = rate_at_stake(workers, round_.back());
  if (lost_ + stake_ * usual_length_ > affordable) return;

  benched_ = round_.back();
  round_.pop_back();
  begin_phase(now);
}

void Resting::conclude_trial(double rate, Time now) {
  const double ratio = rate / usual_rate_;
  const bool wakes = count_benched(benched_) < count_benched(resting_);
  if (ratio > (wakes ? 1 : resting_gain)) {
    resting_ = benched_;
    workers_compete_ = true;
    round_.clear();
    pause_ = first_pause;
  } else {
    benched_ = resting_;
    lost_ += std::max(1 - ratio, 0.0) * (now - phase_began_);
    // The others made up for much of what was benched.
    if (stake_ > waking_stake && 1 - ratio < stake_ / 2) workers_compete_ = true;
  }
  if (round_.empty()) {
    next_round_ = now + pause_ * usual_length_;
    pause_ = std::min(pause_ * pause_growth, longest_pause);
  }
  begin_phase(now);
}

void Resting::plan_round(std::span<const Worker> workers) {
  std::vector<WorkerId> measured;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    if (workers[id].is_present() && workers[id].speed().is_trusted()) measured.push_back(id);
  }
  if (measured.size() < 2) return;
  std::ranges::sort(measured, std::less{}, [&](WorkerId id) { return workers[id].speed().rate(); });

  const auto plan = [&](const Bench& trial) {
    const bool someone_works = std::ranges::any_of(measured, [&](auto id) { return !trial[id]; });
    if (someone_works && trial != resting_ && std::ranges::find(round_, trial) == round_.end()) {
      round_.insert(round_.begin(), trial);
    }
  };
  const auto alone = [&](WorkerId worker) {
    Bench trial(workers.size());
    for (const WorkerId id : measured) trial[id] = id != worker;
    return trial;
  };
  for (const WorkerId id : measured) {
    if (!resting_[id] && round_.size() >= most_trials) continue;
    Bench toggled = resting_;
    toggled[id] = !resting_[id];
    plan(toggled);
    if (resting_[id] && round_.size() < most_trials) plan(alone(id));
  }
  if (workers_compete_) plan(alone(measured.back()));
}

/// The part of the total rate that the trial would lose if workers did not compete.
double Resting::rate_at_stake(std::span<const Worker> workers, const Bench& trial) const {
  double usual = 0;
  double tried = 0;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    if (!workers[id].is_present()) continue;
    if (!resting_[id]) usual += workers[id].speed().rate();
    if (!trial[id]) tried += workers[id].speed().rate();
  }
  return tried < usual ? 1 - tried / usual : waking_stake;
}

}  // namespace clyoke::schedule
