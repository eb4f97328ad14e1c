#include "schedule/speculative_loop.h"

#include <doctest/doctest.h>

namespace clyoke::schedule {
namespace {

/// Enters a worker whose latest stretch of `stretch` steps brought it to `steps` at time 10.
void race(Contest& contest, WorkerId worker, std::uint64_t steps, Time step_time,
          std::uint64_t stretch = 100) {
  contest.enter(worker);
  contest.advance(worker, steps - stretch, 10 - static_cast<double>(stretch) * step_time);
  contest.advance(worker, steps, 10);
}

TEST_CASE("a runner leaves a contest only for one that is both ahead and about as fast") {
  const auto loses_to = [](std::uint64_t steps, Time step_time) {
    Contest contest;
    race(contest, 0, 1000, 0.001);
    race(contest, 1, steps, step_time);
    CHECK_FALSE((contest.is_beaten(0, 10) && contest.is_beaten(1, 10)));
    return contest.is_beaten(0, 10);
  };
  CHECK(loses_to(1001, 0.0001));
  CHECK(loses_to(1001, 0.00105));
  CHECK_FALSE(loses_to(5000, 0.002));
  CHECK_FALSE(loses_to(999, 0.0001));
  CHECK_FALSE(loses_to(1000, 0.001));
}

TEST_CASE("a newcomer to a contest gets a fair trial") {
  Contest contest;
  race(contest, 0, 100'000, 1e-6);
  contest.enter(1);
  contest.advance(1, 2, 9);
  CHECK_FALSE(contest.is_beaten(1, 10));

  race(contest, 1, 10, 1e-4, 8);
  CHECK_FALSE(contest.is_beaten(1, 10));
  race(contest, 1, 42, 1e-4, 32);
  CHECK(contest.is_beaten(1, 10));
  race(contest, 1, 10, 0.1, 8);
  CHECK(contest.is_beaten(1, 10));
}

TEST_CASE("a leader that falls silent or leaves beats nobody") {
  Contest contest;
  race(contest, 0, 1000, 0.001);
  race(contest, 1, 5000, 0.0001);
  CHECK(contest.is_beaten(0, 10.1));
  CHECK_FALSE(contest.is_beaten(0, 12));

  contest.leave(1);
  CHECK_FALSE(contest.is_beaten(0, 10));
  CHECK(contest.has_runners());
  contest.leave(0);
  CHECK_FALSE(contest.has_runners());
}

}  // namespace
}  // namespace clyoke::schedule
