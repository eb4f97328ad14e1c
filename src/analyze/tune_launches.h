#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clyoke/analysis.h"
#include "clyoke/run_options.h"
#include "device/info.h"
#include "job/plan.h"

namespace clyoke::analyze {

struct Axis {
  std::string name;
  /// Neighbours are alike.
  std::vector<std::int64_t> values;
  std::int64_t usual = 0;
};

/// The ways to launch a bare kernel that can see its block or grid, or that is given one. Only a
/// trial can tell whether they give the same results.
class LaunchChoices {
 public:
  /// Nothing for any other job.
  static std::optional<LaunchChoices> of(const job::Plan& plan, const device::Info& device);

  /// "block", or "block_x" and "block_y"; and "grid" if the kernel strides by its grid. There 0
  /// stands for as many work-items as the user's launch has.
  const std::vector<Axis>& axes() const { return axes_; }
  /// Whether a block of that size is worth trying.
  bool allows(const TuningValues& values) const;
  RunOptions options_for(const TuningValues& values) const;

 private:
  LaunchChoices(const RunOptions& given, const device::Info& device, bool strides);

  RunOptions given_;
  /// What the user's launch has, in each dimension of its grid.
  std::vector<std::uint64_t> block_;
  std::vector<Axis> axes_;
};

/// Such as "--grid 64,64 --block 16,16".
std::string launch_flags(const RunOptions& options);

}  // namespace clyoke::analyze
