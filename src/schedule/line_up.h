#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/types.h"

namespace clyoke::schedule {

/// A device that could be started for a run.
struct Candidate {
  bool is_cpu = false;
  bool is_open = false;
  /// From earlier runs of the same job.
  std::optional<double> rate;
};

/// Whether earlier runs were no faster with CPUs and GPUs together.
enum class Rivalry : std::uint8_t {
  none,
  /// The GPUs were only tried briefly and beside busy CPUs, which underrates them.
  unsettled,
  /// The GPUs have had a head start, in which to show their rate alone.
  settled,
};

struct LineUp {
  /// By candidate.
  std::vector<bool> starts;
  /// If the run lasts longer than this, the others start too.
  Time patience = 0;
  /// The run is expected to, and the GPUs go first.
  bool is_head_start = false;
};

/// Which devices to start for `size` units of work. Opening and closing a GPU takes longer than
/// many a whole run, so a short one may go to the CPUs alone or to the GPUs alone.
LineUp choose_line_up(const std::vector<Candidate>& candidates, Size size, Rivalry rivalry);

}  // namespace clyoke::schedule
