#include "schedule/team.h"

#include <algorithm>

namespace clyoke::schedule {

Team sum_up(std::span<const WorkerModel> workers, const ContentionProbe& probe, Time now) {
  Team team;
  team.summed_at = now;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const WorkerModel& worker = workers[id];
    if (!worker.is_present() || worker.is_overdue(now) || probe.is_paused(id)) continue;
    ++team.members;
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

}  // namespace clyoke::schedule
