#pragma once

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

struct LineUp {
  /// By candidate.
  std::vector<bool> starts;
  /// If the run lasts longer than this, the guess was wrong and the others should start too.
  Time patience = 0;
};

/// Which devices to start for `size` units of work. Opening and closing a GPU takes longer than
/// many a whole run, so a short one may go to the CPUs alone or to the GPUs alone.
/// `devices_compete` says that together they were no faster.
LineUp choose_line_up(const std::vector<Candidate>& candidates, Size size, bool devices_compete);

}  // namespace clyoke::schedule
