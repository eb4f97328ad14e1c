#include "schedule/fair_share.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <vector>

namespace clyoke::schedule {
namespace {

struct Sharer {
  double share;
  Time task_time;
  /// How long it has nothing to run after starting a task.
  Time pause = 0;
  Time arrival = 0;
  Time served = 0;
};

/// Plays a device that runs tasks, each of which fills it, in the order of their start.
void share_device(std::vector<Sharer>& runs, Time duration) {
  struct Started {
    FairShare::Ticket ticket;
    std::size_t run;
    Time end;
  };
  FairShare shares;
  std::deque<Started> device;
  for (Time now = 0; now < duration; now += 0.0002) {
    for (; !device.empty() && device.front().end <= now; device.pop_front()) {
      shares.ended(device.front().ticket, now);
      runs[device.front().run].served += runs[device.front().run].task_time;
    }
    std::vector<FairShare::RunId> ready;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const bool has_queue = std::ranges::count(device, run, &Started::run) < 3;
      if (runs[run].arrival > now || !has_queue) continue;
      shares.join(run, runs[run].share);
      ready.push_back(run);
    }
    const auto run = shares.pick(ready, now);
    if (!run) continue;
    const Time free_at = device.empty() ? now : device.back().end;
    device.push_back({shares.started(*run, 1, now), *run, free_at + runs[*run].task_time});
    runs[*run].arrival = now + runs[*run].pause;
  }
}

doctest::Approx near(Time seconds) {
  return doctest::Approx(seconds).epsilon(0.05).scale(0);
}

TEST_CASE("equal shares get equal time, whatever their tasks cost") {
  std::vector<Sharer> runs;
  for (int run = 1; run <= 8; ++run) runs.push_back({1, 0.0005 * run * run});
  share_device(runs, 16);
  for (const Sharer& run : runs) CHECK(run.served == near(2));
}

TEST_CASE("time goes by the shares") {
  std::vector<Sharer> runs{{3, 0.002}, {1, 0.02}};
  share_device(runs, 8);
  CHECK(runs[0].served == near(6));
  CHECK(runs[1].served == near(2));
}

TEST_CASE("a share that is not used goes to the others") {
  std::vector<Sharer> runs{{10, 0.01, 0.1}, {1, 0.01}};
  share_device(runs, 8);
  CHECK(runs[0].served == near(0.8));
  CHECK(runs[1].served == near(7.2));
}

TEST_CASE("time alone is not held against a run when another arrives") {
  std::vector<Sharer> runs{{1, 0.01}, {1, 0.01, 0, 4}};
  share_device(runs, 8);
  CHECK(runs[0].served == near(6));
  CHECK(runs[1].served == near(2));
}

TEST_CASE("a light task does not wait for those that fill the device") {
  FairShare shares;
  shares.join(1, 1);
  shares.join(2, 1);
  for (int queue = 0; queue < 3; ++queue) shares.started(1, 1, 0);
  const std::vector<FairShare::RunId> ready{1, 2};
  CHECK(shares.pick(ready, 0.01) == 2);
}

}  // namespace
}  // namespace clyoke::schedule
