#pragma once

#include <optional>
#include <vector>

#include "analyze/tune_launches.h"
#include "analyze/tune_search.h"
#include "clyoke/analysis.h"
#include "exec/prepare/tuning.h"

namespace clyoke::analyze {

/// What can be varied on one device: the `[tune]` values that are not pinned, a bare kernel's
/// block and grid, or else the work-group size.
class Axes {
 public:
  Axes(const job::Plan& plan, const device::Info& device);

  bool is_group_size() const { return is_group_size_; }
  bool is_launch() const { return launches_.has_value(); }
  std::vector<std::size_t> sizes() const;
  /// Whether the job's requirements hold, as far as these first coordinates decide them.
  bool allows(std::span<const std::size_t> prefix) const;

  /// What `tuning` leaves open takes the job's default.
  Point point_of(const exec::Tuning& tuning) const;
  exec::Tuning tuning_at(const Point& point) const;
  /// Nothing if the job's own options hold there.
  std::optional<RunOptions> launch_at(const Point& point) const;
  TuningValues values_at(const Point& point) const;

 private:
  const job::Plan& plan_;
  const device::Info& device_;
  job::Scope defaults_;
  /// What no axis changes: the job's scope, the device's facts and the pinned values.
  job::Scope constants_;
  std::vector<Axis> axes_;
  std::optional<LaunchChoices> launches_;
  bool is_group_size_ = false;
};

}  // namespace clyoke::analyze
