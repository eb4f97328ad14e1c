#include "schedule/speculation.h"

#include <algorithm>

namespace clyoke::schedule {
namespace {

constexpr Time unknown_worker_time = 0.05;
constexpr Time longest_hold_up = 3.0;
constexpr double costlier_records_margin = 2;
// An idle worker must be this many times quicker than the owner, and save this long.
constexpr double overtaking_factor = 1.5;
constexpr Time least_saving = 0.005;
// How long an idle worker watches a first launch, however long the chunk would take it.
constexpr Time first_launch_wait = 0.02;

Time time_to_redo(const WorkerModel& worker, const Attempt& attempt, Time now) {
  if (!worker.speed().is_known()) return unknown_worker_time;
  return worker.read_time() + worker.time_to_finish(static_cast<double>(attempt.size), now);
}

template <class Eligible>
std::optional<WorkerId> quickest(std::span<const WorkerModel> workers, const Attempt& attempt,
                                 Time now, Eligible eligible) {
  std::optional<WorkerId> best;
  Time best_time = never;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    if (!workers[id].is_present() || !eligible(id)) continue;
    const Time time = time_to_redo(workers[id], attempt, now);
    if (time < best_time) {
      best = id;
      best_time = time;
    }
  }
  return best;
}

}  // namespace

std::optional<WorkerId> replace_overdue(std::span<const WorkerModel> workers,
                                        const WorkerModel& owner, const Attempt& attempt,
                                        const Bounds& bounds, Time now) {
  // Until the window runs short, a busy worker loses nothing by going on with new chunks.
  const bool urgent = bounds.room < bounds.window / 2 || now - attempt.dispatched > longest_hold_up;
  const auto best = quickest(workers, attempt, now, [&](WorkerId id) {
    const WorkerModel& worker = workers[id];
    return &worker != &owner && !worker.is_overdue(now) &&
           (worker.is_idle() || (urgent && worker.speed().is_known()));
  });
  if (!best || workers[*best].is_idle()) return best;
  // A busy worker must first have shown that records have not become costlier for everyone.
  const Time needed = workers[*best].time_at_later_pace(attempt).value_or(never);
  return now - attempt.dispatched > costlier_records_margin * needed ? best : std::nullopt;
}

std::optional<WorkerId> overtake(std::span<const WorkerModel> workers, const ContentionProbe& probe,
                                 const WorkerModel& owner, const Attempt& attempt, Time now) {
  if (!attempt.started) return std::nullopt;
  const Time age = now - *attempt.started;
  const bool trusted = owner.speed().is_trusted();
  const Time left = trusted ? owner.backlog(now) : age;
  if (left < least_saving) return std::nullopt;

  const auto best = quickest(workers, attempt, now, [&](WorkerId id) {
    return workers[id].is_idle() && !probe.is_paused(id);
  });
  if (!best) return std::nullopt;
  const Time redo = time_to_redo(workers[*best], attempt, now);
  const Time worthwhile = overtaking_factor * redo + least_saving;
  return left > (trusted ? worthwhile : std::min(redo, first_launch_wait)) ? best : std::nullopt;
}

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
