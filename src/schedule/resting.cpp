#include "schedule/resting.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace clyoke::schedule {
namespace {

constexpr Time shortest_phase = 0.015;
constexpr double phase_turnarounds = 4;
// A smaller line-up must win by more than the error of measurement, and keep on winning.
constexpr double resting_gain = 1.03;
constexpr double waking_gain = 0.98;
constexpr double steady_drift = 0.1;

// Trials may lose this part of the run's time, and a little more so that short runs get one.
constexpr double affordable_part = 0.003;
constexpr Time affordable_anyway = 0.012;
constexpr Time affordable_when_competing = 0.03;
// A trial with less at stake says nothing about competition.
constexpr double telling_stake = 0.2;

constexpr double first_pause = 6;
constexpr double pause_growth = 4;
constexpr double longest_pause = 500;
// A round covers the slowest workers, as those cost least to try without.
constexpr std::size_t most_trials = 8;

std::ptrdiff_t count_benched(const std::vector<bool>& bench) {
  return std::count(bench.begin(), bench.end(), true);
}

}  // namespace

Resting::Resting(std::size_t workers) : alone_(workers), resting_(workers), benched_(workers) {}

void Resting::restart(Time now) {
  if (!run_began_) run_began_ = now;
  resting_.assign(resting_.size(), false);
  benched_ = resting_;
  round_.clear();
  usual_rate_ = 0;
  next_round_ = now;
  pause_ = first_pause;
  begin_phase(now);
}

void Resting::note_join(Time now) {
  rate_before_join_ = usual_rate_;
  restart(now);
}

void Resting::update(std::span<const Worker> workers, std::optional<Time> time_left, Time now) {
  Time turnaround = 0;
  double progress = finished_;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const Worker& worker = workers[id];
    if (worker.is_idle() || worker.is_overdue(now)) continue;
    turnaround = std::max(turnaround, worker.turnaround());
    // Neither a worker that is warming up nor one that is draining shows the line-up's rate.
    if (!worker.speed().is_trusted() || benched_[id]) {
      mark_.reset();
      return;
    }
    progress += std::max(worker.held_size() - worker.speed().rate() * worker.backlog(now), 0.0);
  }
  if (!mark_) {
    if (now - phase_began_ >= turnaround) mark_ = Mark{now, progress};
    return;
  }
  const Time length = now - mark_->time;
  if (length < std::max(shortest_phase, phase_turnarounds * turnaround)) return;
  const double rate = (progress - mark_->progress) / length;
  credit_lone_worker(workers, progress - mark_->progress, length);

  if (benched_ != resting_) {
    conclude_trial(rate, now);
  } else {
    if (rate * resting_gain < rate_before_join_) workers_compete_ = true;
    rate_before_join_ = 0;
    // While records get cheaper or costlier, a trial would measure that instead.
    const bool steady = usual_rate_ == 0 || std::abs(rate / usual_rate_ - 1) < steady_drift;
    usual_rate_ = rate;
    usual_length_ = length + turnaround;
    mark_ = Mark{now, progress};
    if (rate > 0 && steady) consider_trial(workers, time_left, now);
  }
}

bool Resting::benches_anyone() const {
  return count_benched(benched_) > 0;
}

std::optional<double> Resting::rate_alone(WorkerId worker) const {
  const Mark& sum = alone_[worker];
  return sum.progress > 0 ? std::optional(sum.progress / sum.time) : std::nullopt;
}

void Resting::credit_lone_worker(std::span<const Worker> workers, double progress, Time length) {
  std::optional<WorkerId> lone;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    if (!workers[id].is_present() || benched_[id]) continue;
    if (lone) return;
    lone = id;
  }
  if (lone) alone_[*lone] = {alone_[*lone].time + length, alone_[*lone].progress + progress};
}

void Resting::begin_phase(Time now) {
  phase_began_ = now;
  mark_.reset();
}

void Resting::consider_trial(std::span<const Worker> workers, std::optional<Time> time_left,
                             Time now) {
  if (time_left.value_or(never) < 2 * usual_length_) return;
  if (round_.empty() && now >= next_round_) {
    plan_round(workers, now);
    schedule_next_round(now);
  }

  const Time run_time = now - *run_began_ + time_left.value_or(0);
  const Time affordable = affordable_part * run_time +
                          (workers_compete_ ? affordable_when_competing : affordable_anyway);
  while (!round_.empty() && benched_ == resting_) {
    stake_ = rate_at_stake(workers, round_.back());
    // Waking is paced by the pauses alone, so that a mistaken rest always ends.
    if (stake_ == 0 || lost_ + stake_ * usual_length_ <= affordable) {
      benched_ = round_.back();
      begin_phase(now);
    }
    round_.pop_back();
  }
}

void Resting::conclude_trial(double rate, Time now) {
  const double ratio = rate / usual_rate_;
  const bool wakes = count_benched(benched_) < count_benched(resting_);
  if (ratio > (wakes ? waking_gain : resting_gain)) {
    resting_ = benched_;
    usual_rate_ = rate;

    workers_compete_ = !wakes;
    round_.clear();
    pause_ = first_pause;
    schedule_next_round(now);
  } else {
    benched_ = resting_;
    lost_ += std::max(1 - ratio, 0.0) * (now - phase_began_);
    // The others made up for much of what was benched.
    if (stake_ > telling_stake && 1 - ratio < stake_ / 2) workers_compete_ = true;
  }

  begin_phase(now);
}

void Resting::schedule_next_round(Time now) {
  next_round_ = now + pause_ * usual_length_;
  pause_ = std::min(pause_ * pause_growth, longest_pause);
}

void Resting::plan_round(std::span<const Worker> workers, Time now) {
  std::vector<WorkerId> measured;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const Worker& worker = workers[id];
    if (worker.is_present() && worker.speed().is_trusted() && !worker.is_overdue(now)) {
      measured.push_back(id);
    }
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
  return tried < usual ? 1 - tried / usual : 0;
}

}  // namespace clyoke::schedule
