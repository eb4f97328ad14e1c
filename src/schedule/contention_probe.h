#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "schedule/types.h"
#include "schedule/worker_model.h"

namespace clyoke::schedule {

/// Finds by hill climbing whether the total rate is higher without some workers.
///
/// It measures the usual set of workers, then one that differs from it, and keeps the better. The
/// time that trials may lose is a small part of the run's.
class ContentionProbe {
 public:
  explicit ContentionProbe(std::size_t workers);

  /// Who can work has changed: readmits everyone and forgets what was measured.
  void restart(Time now);
  /// Restarts, and will take a fall in the total rate as a sign that workers compete.
  void note_join(Time now);
  void count_finished(Size size) { finished_ += static_cast<double>(size); }
  /// Moves the trials on. `time_left` is the run's, if known.
  void update(std::span<const WorkerModel> workers, std::optional<Time> time_left, Time now);

  /// The worker gets no chunks, be it only for a trial.
  bool is_paused(WorkerId worker) const { return paused_[worker]; }
  bool pauses_anyone() const;
  /// A trial has shown that the total rate is higher without the worker.
  bool is_excluded(WorkerId worker) const { return excluded_[worker]; }

 private:
  /// For each worker, whether it sits out.
  using WorkerSet = std::vector<bool>;

  struct Mark {
    Time time = 0;
    double progress = 0;
  };

  void begin_phase(Time now);
  void consider_trial(std::span<const WorkerModel> workers, std::optional<Time> time_left,
                      Time now);
  bool begin_feeding_trial(std::span<const WorkerModel> workers, Time now);
  bool is_feeding_trial_futile(std::span<const WorkerModel> workers, Time now);
  void conclude_trial(double rate, Time now);
  void schedule_next_round(Time now);
  void plan_round(std::span<const WorkerModel> workers, Time now);
  double rate_at_stake(std::span<const WorkerModel> workers, const WorkerSet& trial) const;

  WorkerSet excluded_;
  WorkerSet paused_;
  /// The sets yet to try in this round, last first.
  std::vector<WorkerSet> round_;
  Time next_round_ = 0;
  /// The time from one round to the next, in phases.
  double interval_ = 0;

  double finished_ = 0;
  Time phase_began_ = 0;
  /// How long this phase is given to warm up.
  Time warm_up_ = 0;
  /// Where measuring began, once the chunks of the phase before had left.
  std::optional<Mark> mark_;
  double usual_rate_ = 0;
  double rate_before_join_ = 0;
  Time usual_length_ = 0;

  std::optional<Time> run_began_;
  double stake_ = 0;

  Time lost_ = 0;
  bool workers_compete_ = false;
  bool had_long_trial_ = false;
  bool had_feeding_trial_ = false;
  /// While the GPUs have the run to themselves on suspicion: their earlier rate, and since when.
  std::optional<double> starved_rate_;
  std::optional<Time> fed_since_;
};

}  // namespace clyoke::schedule
