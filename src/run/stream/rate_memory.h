#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "run/prepare/loaded_job.h"
#include "run/resources.h"
#include "schedule/line_up.h"
#include "schedule/pace.h"

namespace clyoke::run {

/// What earlier runs of a job, with the same values and devices, showed of the devices' rates. It
/// is only ever a hint, so a cache that is missing, damaged or read-only is passed over.
class RateMemory {
 public:
  RateMemory(const Resources& resources, const LoadedJob& job);

  /// Which devices to start for `size` units, if that is known.
  schedule::LineUp line_up(std::optional<std::uint64_t> size) const;
  /// Takes a pace for each device, from a run that began with `began`.
  void remember(const schedule::LineUp& began, const std::vector<schedule::Pace>& latest);

 private:
  schedule::Rivalry rivalry() const;

  const Resources& resources_;
  /// Empty if there is nothing to choose between.
  std::filesystem::path file_;
  std::size_t key_ = 0;
  std::vector<schedule::Pace> paces_;
  bool gpus_had_head_start_ = false;
};

}  // namespace clyoke::run
