#include "schedule/speculative_loop.h"

#include <algorithm>

namespace clyoke::schedule {

void SpeculativeLoop::advance(WorkerId worker, std::uint64_t steps, Time now) {
  Runner& runner = runners_.at(worker);
  if (steps <= runner.steps) return;
  runner.batch = steps - runner.steps;
  if (runner.steps > 0) {
    runner.step_time = (now - runner.reported) / static_cast<double>(runner.batch);
  }
  runner.steps = steps;
  runner.reported = now;
}

bool SpeculativeLoop::is_beaten(WorkerId worker, Time now) const {
  // Two alike would otherwise both run to the end.
  constexpr double worthwhile_gain = 1.1;
  // A short batch mostly measures the host's round trip, so a newcomer is given a fair trial.
  constexpr std::uint64_t fair_batch = 32;
  constexpr Time fair_time = 0.005;
  // Step batches grow by this much at most, so a longer silence means that the rival has slowed.
  constexpr double longest_next_batch = 8;

  const Runner& own = runners_.at(worker);
  if (!own.step_time) return false;
  if (own.batch < fair_batch && *own.step_time * static_cast<double>(own.batch) < fair_time) {
    return false;
  }
  return std::ranges::any_of(runners_, [&](const auto& entry) {
    const Runner& rival = entry.second;
    if (!rival.step_time || rival.steps <= own.steps) return false;
    const Time least_since =
        (now - rival.reported) / (longest_next_batch * static_cast<double>(rival.batch));
    return std::max(*rival.step_time, least_since) < worthwhile_gain * *own.step_time;
  });
}

}  // namespace clyoke::schedule
