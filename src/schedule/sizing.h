#pragma once

#include <optional>
#include <span>

#include "schedule/budget.h"
#include "schedule/contention_probe.h"

// Self-scheduling: a worker with room asks for a chunk, and gets one to suit its measured rate.
// Sizes grow geometrically, as in TCP's slow start, until a chunk fills the device. Near the end
// they shrink, as in weighted factoring, so that all end
// together.
namespace clyoke::schedule {

/// Sums over the workers that take chunks: those present, and neither paused nor overdue.
struct Team {
  Time summed_at = 0;
  std::size_t size = 0;
  /// The one that takes what no other will: the fastest, once any speed is known.
  std::optional<WorkerId> leader;
  /// Of those whose speed is known: their rate, unfinished work and shortest latency.
  double rate = 0;
  double backlog = 0;
  Time least_latency = never;
  /// The largest first size among those that are on their first chunk.
  Size largest_unknown = 0;
};

Team sum_up(std::span<const WorkerModel> workers, const ContentionProbe& probe, Time now);

/// A worker of the team asks for a chunk. Each rule below answers with a size, or 0 for none.
struct Request {
  const WorkerModel& worker;
  const WorkerModel& leader;
  const Team& team;
  const Bounds& bounds;
  Time now;

  bool is_from_leader() const { return &worker == &leader; }
};

/// The first chunk of a worker whose speed is unknown.
double initial_size(const Request& request);

/// The size far from the end: within the worker's part of the window, and enough to fill it.
double steady_size(const Request& request);

/// Cuts `size` down so that the team finishes the `remaining` input together.
double tail_size(const Request& request, double size, double remaining);

/// Whether the others would fill the window before even this worker's quickest chunk came back.
bool stalls_window(const WorkerModel& worker, const Team& team, Size window);

}  // namespace clyoke::schedule
