#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "schedule/contention_probe.h"
#include "schedule/types.h"
#include "schedule/worker_model.h"

namespace clyoke::schedule {

/// Sums over the workers that take chunks: those present, and neither paused nor overdue.
struct Team {
  Time summed_at = 0;
  std::size_t members = 0;
  /// The member that takes what no other will: the fastest, once any speed is known.
  std::optional<WorkerId> leader;
  /// Of the members whose speed is known: their rate, unfinished work and shortest latency.
  double rate = 0;
  double backlog = 0;
  Time least_latency = never;
  /// The largest first size among the members that are on their first chunk.
  Size largest_unknown = 0;
};

Team sum_up(std::span<const WorkerModel> workers, const ContentionProbe& probe, Time now);

}  // namespace clyoke::schedule
