#include "schedule/contention_probe.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace clyoke::schedule {
namespace {

constexpr Time shortest_phase = 0.015;
constexpr double phase_turnarounds = 4;
// A smaller set must win by more than the error of measurement, and keep on winning.
constexpr double excluding_gain = 1.03;
constexpr double readmitting_gain = 0.98;
constexpr double steady_drift = 0.1;

// Trials may lose this part of the run's time, and a little more so that short runs get one.
constexpr double affordable_part = 0.003;
constexpr Time affordable_anyway = 0.012;
constexpr Time affordable_when_competing = 0.03;
// A trial with less at stake says nothing about competition.
constexpr double telling_stake = 0.2;

// A GPU that takes over from a busy CPU shows a third of its rate at first. So once, in a run with
// time to gain by it, an excluded worker has the run to itself for long enough to warm up.
constexpr Time long_trial_warm_up = 0.1;
constexpr Time long_trial_needs = 0.6;
constexpr double hopeless_stake = 0.85;

// A GPU may only seem slow, because a busy CPU leaves no core to feed it. That shows at once.
constexpr Time feeding_shows_after = 0.02;
constexpr double feeding_gain = 1.5;

constexpr double first_interval = 6;
constexpr double interval_growth = 4;
constexpr double longest_interval = 500;
// A round covers the slowest workers, as those cost least to try without.
constexpr std::size_t most_trials = 8;

std::ptrdiff_t count_of(const std::vector<bool>& set) {
  return std::count(set.begin(), set.end(), true);
}

/// Of the workers that need feeding, or of the others.
double rate_of_kind(std::span<const WorkerModel> workers, bool needs_feeding) {
  double sum = 0;
  for (const WorkerModel& worker : workers) {
    if (worker.is_present() && worker.speed().is_trusted() &&
        worker.traits().needs_feeding == needs_feeding) {
      sum += worker.speed().rate();
    }
  }
  return sum;
}

}  // namespace

ContentionProbe::ContentionProbe(std::size_t workers) : excluded_(workers), paused_(workers) {}

void ContentionProbe::restart(Time now) {
  if (!run_began_) run_began_ = now;
  excluded_.assign(excluded_.size(), false);
  paused_ = excluded_;
  round_.clear();
  usual_rate_ = 0;
  next_round_ = now;
  interval_ = first_interval;
  begin_phase(now);
}

void ContentionProbe::note_join(Time now) {
  rate_before_join_ = usual_rate_;
  had_long_trial_ = had_feeding_trial_ = false;
  restart(now);
}

void ContentionProbe::update(std::span<const WorkerModel> workers, std::optional<Time> time_left,
                             Time now) {
  Time turnaround = 0;
  double progress = finished_;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const WorkerModel& worker = workers[id];
    if (!worker.is_present() || worker.is_idle() || worker.is_overdue(now)) continue;
    turnaround = std::max(turnaround, worker.turnaround());
    // Neither a worker that is warming up nor one that is draining shows the set's rate.
    if (!worker.speed().is_trusted() || paused_[id]) {
      mark_.reset();
      return;
    }
    progress += std::max(worker.held_size() - worker.speed().rate() * worker.backlog(now), 0.0);
  }
  // It waits for no measurement, which a starved worker's chunks would drag out.
  if (paused_ == excluded_ && time_left.value_or(never) > long_trial_needs &&
      begin_feeding_trial(workers, now))
    return;
  if (is_feeding_trial_futile(workers, now)) {
    paused_ = excluded_;
    return begin_phase(now);
  }
  if (!mark_) {
    if (now - phase_began_ >= std::max(turnaround, warm_up_)) mark_ = Mark{now, progress};
    return;
  }
  const Time length = now - mark_->time;
  if (length < std::max({shortest_phase, phase_turnarounds * turnaround, warm_up_ / 2})) return;
  const double rate = (progress - mark_->progress) / length;

  if (paused_ != excluded_) {
    conclude_trial(rate, now);
  } else {
    if (rate * excluding_gain < rate_before_join_) workers_compete_ = true;
    rate_before_join_ = 0;
    // While records get cheaper or costlier, a trial would measure that instead.
    const bool steady = usual_rate_ == 0 || std::abs(rate / usual_rate_ - 1) < steady_drift;
    usual_rate_ = rate;
    usual_length_ = length + turnaround;
    mark_ = Mark{now, progress};
    if (rate > 0 && steady) consider_trial(workers, time_left, now);
  }
}

bool ContentionProbe::pauses_anyone() const {
  return count_of(paused_) > 0;
}

void ContentionProbe::begin_phase(Time now) {
  phase_began_ = now;
  warm_up_ = 0;
  mark_.reset();
  starved_rate_.reset();
  fed_since_.reset();
}

bool ContentionProbe::begin_feeding_trial(std::span<const WorkerModel> workers, Time now) {
  // In its first moments a GPU is still growing its chunks.
  if (had_feeding_trial_ || now - phase_began_ < feeding_shows_after) return false;
  const double fed = rate_of_kind(workers, true);
  const double others = rate_of_kind(workers, false);
  if (fed == 0 || fed > others / 2) return false;
  had_feeding_trial_ = true;
  usual_rate_ = fed + others;
  usual_length_ = std::max(usual_length_, shortest_phase);
  for (WorkerId id = 0; id < workers.size(); ++id) {
    paused_[id] = workers[id].is_present() && !workers[id].traits().needs_feeding;
  }
  begin_phase(now);
  warm_up_ = long_trial_warm_up;
  starved_rate_ = fed;
  stake_ = 0;
  return true;
}

/// Only once the paused workers have drained.
bool ContentionProbe::is_feeding_trial_futile(std::span<const WorkerModel> workers, Time now) {
  if (!starved_rate_) return false;
  if (!fed_since_) fed_since_ = now;
  return now - *fed_since_ > feeding_shows_after &&
         rate_of_kind(workers, true) < feeding_gain * *starved_rate_;
}

void ContentionProbe::consider_trial(std::span<const WorkerModel> workers,
                                     std::optional<Time> time_left, Time now) {
  if (time_left.value_or(never) < 2 * usual_length_) return;
  if (round_.empty() && now >= next_round_) {
    plan_round(workers, now);
    schedule_next_round(now);
  }

  const Time run_time = now - *run_began_ + time_left.value_or(0);
  const Time affordable = affordable_part * run_time +
                          (workers_compete_ ? affordable_when_competing : affordable_anyway);
  while (!round_.empty() && paused_ == excluded_) {
    stake_ = rate_at_stake(workers, round_.back());
    const bool is_swap = !std::ranges::equal(excluded_, round_.back(), std::less_equal{}) &&
                         !std::ranges::equal(excluded_, round_.back(), std::greater_equal{});
    const bool is_long = is_swap && !had_long_trial_ && stake_ < hopeless_stake &&
                         time_left.value_or(never) > long_trial_needs;
    // Readmitting is paced by the intervals alone, so that a mistaken exclusion always ends.
    if (is_long || stake_ == 0 || lost_ + stake_ * usual_length_ <= affordable) {
      paused_ = round_.back();
      begin_phase(now);
      if (is_long) warm_up_ = long_trial_warm_up;
      had_long_trial_ |= is_long;
    }
    round_.pop_back();
  }
}

void ContentionProbe::conclude_trial(double rate, Time now) {
  const double ratio = rate / usual_rate_;
  const bool readmits = count_of(paused_) < count_of(excluded_);
  if (ratio > (readmits ? readmitting_gain : excluding_gain)) {
    excluded_ = paused_;
    usual_rate_ = rate;

    workers_compete_ = !readmits;
    round_.clear();
    interval_ = first_interval;
    schedule_next_round(now);
  } else {
    paused_ = excluded_;
    lost_ += std::max(1 - ratio, 0.0) * (now - phase_began_);
    // The others made up for much of what was paused.
    if (stake_ > telling_stake && 1 - ratio < stake_ / 2) workers_compete_ = true;
  }

  begin_phase(now);
}

void ContentionProbe::schedule_next_round(Time now) {
  next_round_ = now + interval_ * usual_length_;
  interval_ = std::min(interval_ * interval_growth, longest_interval);
}

void ContentionProbe::plan_round(std::span<const WorkerModel> workers, Time now) {
  std::vector<WorkerId> measured;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const WorkerModel& worker = workers[id];
    if (worker.is_present() && worker.speed().is_trusted() && !worker.is_overdue(now)) {
      measured.push_back(id);
    }
  }
  if (measured.size() < 2) return;
  std::ranges::sort(measured, std::less{}, [&](WorkerId id) { return workers[id].speed().rate(); });

  const auto plan = [&](const WorkerSet& trial) {
    const bool someone_works = std::ranges::any_of(measured, [&](auto id) { return !trial[id]; });
    if (someone_works && trial != excluded_ && std::ranges::find(round_, trial) == round_.end()) {
      round_.insert(round_.begin(), trial);
    }
  };
  const auto alone = [&](WorkerId worker) {
    WorkerSet trial(workers.size());
    for (const WorkerId id : measured) trial[id] = id != worker;
    return trial;
  };
  for (const WorkerId id : measured) {
    if (!excluded_[id] && round_.size() >= most_trials) continue;
    WorkerSet toggled = excluded_;
    toggled[id] = !excluded_[id];
    plan(toggled);
    if (excluded_[id] && round_.size() < most_trials) plan(alone(id));
  }
  if (workers_compete_) plan(alone(measured.back()));
}

/// The part of the total rate that the trial would lose if workers did not compete.
double ContentionProbe::rate_at_stake(std::span<const WorkerModel> workers,
                                      const WorkerSet& trial) const {
  double usual = 0;
  double tried = 0;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    if (!workers[id].is_present()) continue;
    if (!excluded_[id]) usual += workers[id].speed().rate();
    if (!trial[id]) tried += workers[id].speed().rate();
  }
  return tried < usual ? 1 - tried / usual : 0;
}

}  // namespace clyoke::schedule
