#pragma once

#include <optional>
#include <span>

#include "schedule/cost_model.h"

namespace clyoke::schedule {

/// How far a run has come, in the source's unit.
struct Progress {
  DeviceMask joined = 0;
  Size done = 0;
  /// What has arrived, and the whole if that is known or guessed.
  Size ready = 0;
  std::optional<Size> total;
  /// The time spent on writing results, which no device can shorten.
  Time writing = 0;
  bool has_lost_device = false;
};

/// Decides which devices one run opens, since opening a GPU takes longer than many a
/// whole run. The run begins on the set with the least predicted time. The others start too as soon
/// as its progress shows that this pays. Times count from the start of the run.
class DeviceSelection {
 public:
  /// Input of unknown size begins as if it were empty, and its units count as bytes.
  DeviceSelection(CostModel model, std::optional<double> bytes, bool is_new_kernel);

  DeviceMask first() const { return first_; }
  /// For how long those may give no result before the others start.
  Time patience() const;
  /// Returns true once, if the other devices should start now.
  bool observe(const Progress& progress, Time now);
  /// The model after this run. `openings` has 0 for each device that did not finish opening.
  CostModel conclude(std::span<const Time> openings, double bytes_from_disk, Time now) const;

 private:
  struct Mark {
    Time time = 0;
    Size done = 0;
  };

  /// While one set had joined: its first result, its first after warming up, and its latest.
  struct Phase {
    std::optional<Mark> began;
    std::optional<Mark> warm;
    Mark latest;
  };

  double in_bytes(Size units) const;
  Time warm_up(DeviceMask set) const { return resolution + model_.opening(set); }
  bool others_would_pay() const;
  Measurement measure(const Phase& phase, Mark end, Time closing) const;

  CostModel model_;
  std::optional<double> bytes_;
  bool is_new_kernel_;
  DeviceMask first_;
  Progress progress_;
  std::optional<Time> others_started_;
  Phase alone_;
  Phase together_;
};

}  // namespace clyoke::schedule
