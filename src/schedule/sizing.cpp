#include "schedule/sizing.h"

#include <algorithm>
#include <cmath>

namespace clyoke::schedule {
namespace {

constexpr Time usual_chunk_time = 0.02;
constexpr Time longest_chunk_time = 1.0;
constexpr Time longest_read_time = 0.1;
// While a larger device is on its first chunk, it is too early to settle who does what.
constexpr Time cautious_chunk_time = 0.004;
// A chunk fills its device when it lasts this many latencies, and has this many records for each
// work-item. The second holds even when records have become costlier since the latency was seen.
constexpr double filling_latencies = 16;
constexpr double filling_first_sizes = 8;
constexpr double growth_limit = 4;

// The rest of a slow worker's part of the window is a margin for chunks that come back late.
constexpr double usable_window = 0.6;
// A worker that stalls the window is tried again after this many of its latencies, with less.
constexpr double retry_latencies = 40;
constexpr double retry_fraction = 0.25;

// A first launch is not worth its risk when the others end sooner than this.
constexpr Time shortest_first_launch = 0.005;
// Near the end a worker takes this much of what is left for it, so later chunks can correct errors.
constexpr double tail_fraction = 0.5;
// The records ahead may be far costlier, so beside others it takes much less while that fills it.
constexpr double guarded_fraction = 1.0 / 64;
constexpr double guarded_waves = 3;

double first_size(const WorkerModel& worker) {
  return static_cast<double>(worker.traits().first_size);
}

double filling_size(const WorkerModel& worker, const Bounds& bounds) {
  const Speed& speed = worker.speed();
  double size = std::max({speed.rate() * usual_chunk_time, filling_latencies * speed.wave(),
                          filling_first_sizes * first_size(worker)});
  // When reading is the slower part, many small reads keep more readers at work.
  if (worker.read_rate() < speed.rate()) {
    size = std::min(size, std::max(worker.read_rate() * longest_read_time, 2 * speed.wave()));
  }
  // A wait for another run's turn looks like a slow read.
  size = std::max(size, bounds.shared_size);
  size = std::min({size, speed.rate() * longest_chunk_time,
                   std::max(growth_limit * speed.largest_finished(), first_size(worker))});
  // With less than this, all its queues together leave work-items idle and save no time.
  return std::max(size, first_size(worker) / worker.traits().queues);
}

/// What the worker may hold so that it all comes back before the team has filled the window.
double window_part(const Request& request) {
  const double share = std::min(request.worker.speed().rate() / request.team.rate, 1.0);
  return static_cast<double>(request.bounds.window) * share * std::lerp(usable_window, 1.0, share);
}

/// Work dispatched earlier than need be cannot go to whoever turns out to be free.
bool has_enough_queued(const WorkerModel& worker, Time now) {
  const Time lead = usual_chunk_time + (worker.traits().queues - 1) * worker.speed().latency() +
                    2 * worker.read_time();
  return worker.held_chunks() >= 2 && worker.backlog(now) > lead;
}

}  // namespace

Team sum_up(std::span<const WorkerModel> workers, const ContentionProbe& probe, Time now) {
  Team team;
  team.summed_at = now;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const WorkerModel& worker = workers[id];
    if (!worker.is_present() || worker.is_overdue(now) || probe.is_paused(id)) continue;
    ++team.size;
    const double rate = worker.speed().rate();
    if (!team.leader || rate > workers[*team.leader].speed().rate()) team.leader = id;
    if (worker.speed().is_known()) {
      team.rate += rate;
      team.least_latency = std::min(team.least_latency, worker.speed().latency());
      team.backlog += rate * worker.backlog(now);
    } else if (!worker.is_idle()) {
      team.largest_unknown = std::max(team.largest_unknown, worker.traits().first_size);
    }
  }
  return team;
}

double initial_size(const Request& request) {
  const auto& [worker, leader, team, bounds, now] = request;
  if (!worker.is_idle()) return 0;
  const double size = std::min(
      first_size(worker), static_cast<double>(bounds.window) / static_cast<double>(2 * team.size));
  if (!bounds.remaining || team.rate == 0) return std::max(size, 1.0);

  const auto remaining = static_cast<double>(std::max(*bounds.remaining, bounds.ready));
  if ((remaining + team.backlog) / team.rate < shortest_first_launch) return 0;
  return std::max(std::min(size, tail_fraction * remaining), 1.0);
}

double steady_size(const Request& request) {
  const WorkerModel& worker = request.worker;
  const Speed& speed = worker.speed();
  if (!request.is_from_leader() && stalls_window(worker, request.team, request.bounds.window)) {
    const bool retry = speed.is_trusted()
                           ? worker.idle_for(request.now) > retry_latencies * speed.latency()
                           : worker.is_idle();
    return retry ? std::max(retry_fraction * first_size(worker), 1.0) : 0;
  }
  if (has_enough_queued(worker, request.now)) return 0;
  double size =
      std::min(filling_size(worker, request.bounds), static_cast<double>(request.bounds.largest));
  // One more small chunk shows the latency without the first launch in it.
  if (!speed.is_trusted() && worker.is_idle()) size = std::min(size, first_size(worker));
  if (request.team.largest_unknown > worker.traits().first_size) {
    if (worker.held_chunks() >= 2) return 0;
    size = std::min(size, std::max(speed.rate() * cautious_chunk_time, 2 * first_size(worker)));
  }

  // The part is split to keep every queue fed, unless the pieces would be no quicker.
  const double part = window_part(request);
  const unsigned pieces = std::min(worker.traits().queues + 1, worker.traits().depth);
  const double piece = std::max(part / pieces, std::min(speed.wave(), part / 2));
  size = std::max(std::min(size, piece), 1.0);
  return worker.is_idle() || worker.held_size() + size / 2 <= part ? size : 0;
}

double tail_size(const Request& request, double size, double remaining) {
  const auto& [worker, leader, team, bounds, now] = request;
  const double rate = worker.speed().rate();
  const double backlog = rate * worker.backlog(now);
  const double work = remaining + team.backlog;
  const double due = work * rate / team.rate - backlog;
  const double wave = worker.speed().wave();
  const double least = std::max(std::min(first_size(worker), wave), 1.0);
  if (!worker.is_idle() && due < std::min(least, remaining) / 2) return 0;

  const double part = due > 2 * wave ? tail_fraction * due : due;
  const double guarded =
      std::max(guarded_fraction * due, guarded_waves * std::max(wave, first_size(worker)));
  size = std::min({size, team.size > 1 ? guarded : size, std::max(part, least)});
  if (remaining < size + least) size = remaining;
  if (request.is_from_leader()) {
    const Time latency = worker.speed().latency();
    const bool others_end_first =
        latency > 2 * team.least_latency && latency * (team.rate - rate) > work - backlog;
    return others_end_first ? 0 : size;
  }

  const double others_rate = std::max(team.rate - rate, leader.speed().rate());
  const Time others_end = std::max((work - backlog) / others_rate,
                                   leader.time_to_finish(std::min(least, remaining), now));
  const double in_time = rate * others_end - backlog;
  if (worker.speed().latency() > others_end || in_time < std::max(std::min(size, least) / 2, 1.0)) {
    // A first launch may have been slow only because it was the first.
    return worker.speed().is_trusted() ? 0 : std::min(size, initial_size(request));
  }
  return std::min(size, in_time);
}

bool stalls_window(const WorkerModel& worker, const Team& team, Size window) {
  const Speed& speed = worker.speed();
  return speed.latency() * (team.rate - speed.rate()) > static_cast<double>(window);
}

}  // namespace clyoke::schedule
