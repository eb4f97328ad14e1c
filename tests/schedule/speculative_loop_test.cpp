#include "schedule/speculation.h"

#include <doctest/doctest.h>

namespace clyoke::schedule {
namespace {

/// Enters a worker whose latest batch of `batch` steps brought it to `steps` at time 10.
void race(SpeculativeLoop& speculation, WorkerId worker, std::uint64_t steps, Time step_time,
          std::uint64_t batch = 100) {
  speculation.enter(worker);
  speculation.advance(worker, steps - batch, 10 - static_cast<double>(batch) * step_time);
  speculation.advance(worker, steps, 10);
}

TEST_CASE(
    "a runner leaves a speculative execution only for one that is both ahead and about as fast") {
  const auto loses_to = [](std::uint64_t steps, Time step_time) {
    SpeculativeLoop speculation;
    race(speculation, 0, 1000, 0.001);
    race(speculation, 1, steps, step_time);
    CHECK_FALSE((speculation.is_beaten(0, 10) && speculation.is_beaten(1, 10)));
    return speculation.is_beaten(0, 10);
  };
  CHECK(loses_to(1001, 0.0001));
  CHECK(loses_to(1001, 0.00105));
  CHECK_FALSE(loses_to(5000, 0.002));
  CHECK_FALSE(loses_to(999, 0.0001));
  CHECK_FALSE(loses_to(1000, 0.001));
}

TEST_CASE("a newcomer to a speculative execution gets a fair trial") {
  SpeculativeLoop speculation;
  race(speculation, 0, 100'000, 1e-6);
  speculation.enter(1);
  speculation.advance(1, 2, 9);
  CHECK_FALSE(speculation.is_beaten(1, 10));

  race(speculation, 1, 10, 1e-4, 8);
  CHECK_FALSE(speculation.is_beaten(1, 10));
  race(speculation, 1, 42, 1e-4, 32);
  CHECK(speculation.is_beaten(1, 10));
  race(speculation, 1, 10, 0.1, 8);
  CHECK(speculation.is_beaten(1, 10));
}

TEST_CASE("a leader that falls silent or leaves beats nobody") {
  SpeculativeLoop speculation;
  race(speculation, 0, 1000, 0.001);
  race(speculation, 1, 5000, 0.0001);
  CHECK(speculation.is_beaten(0, 10.1));
  CHECK_FALSE(speculation.is_beaten(0, 12));

  speculation.leave(1);
  CHECK_FALSE(speculation.is_beaten(0, 10));
}

}  // namespace
}  // namespace clyoke::schedule
