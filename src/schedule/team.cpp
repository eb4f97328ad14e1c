#include "schedule/team.h"

namespace clyoke::schedule {

Team sum_up(std::span<const Worker> workers, const Resting& resting, Time now) {
  Team team;
  team.summed_at = now;
  for (WorkerId id = 0; id < workers.size(); ++id) {
    const Worker& worker = workers[id];
    if (!worker.is_present() || worker.is_overdue(now) || resting.is_benched(id)) continue;
    ++team.members;
    const double rate = worker.speed().rate();
    if (!team.leader || rate > workers[*team.leader].speed().rate()) team.leader = id;
    if (!worker.speed().is_known()) continue;
    team.rate += rate;
    team.backlog += rate * worker.backlog(now);
  }
  return team;
}

}  // namespace clyoke::schedule
