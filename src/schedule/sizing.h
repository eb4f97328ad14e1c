#pragma once

#include "schedule/budget.h"
#include "schedule/team.h"
#include "schedule/worker_model.h"

namespace clyoke::schedule {

/// A member of the team asks for a chunk. Each rule below answers with a size, or 0 for none.
struct Request {
  const WorkerModel& worker;
  const WorkerModel& leader;
  const Team& team;
  const Bounds& bounds;
  Time now;

  bool is_from_leader() const { return &worker == &leader; }
};

/// The first chunk of a worker whose speed is unknown.
double probe_size(const Request& request);

/// The size far from the end: within the worker's part of the window, and enough to fill it.
double steady_size(const Request& request);

/// Cuts `size` down so that the team finishes the `remaining` input together.
double tail_size(const Request& request, double size, double remaining);

/// Whether the others would fill the window before even this worker's quickest chunk came back.
bool stalls_window(const WorkerModel& worker, const Team& team, Size window);

}  // namespace clyoke::schedule
