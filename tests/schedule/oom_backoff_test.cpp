#include "schedule/budget.h"

#include <doctest/doctest.h>

namespace clyoke::schedule {
namespace {

/// Refuses a chunk of that size, and returns when the worker may be dispatched another.
Time refuse_and_wait(OomBackoff& backoff, Size size, Time now) {
  backoff.refused(size);
  for (backoff.idle(now); backoff.is_paused(); backoff.idle(now)) now += 0.001;
  return now;
}

TEST_CASE("chunks that were dispatched together cut the limit once") {
  OomBackoff backoff;
  CHECK_FALSE(backoff.limit());
  for (const Size size : {4000, 4000, 10, 1}) backoff.refused(size);
  CHECK(backoff.limit() == 1000);
  CHECK(backoff.is_paused());
}

TEST_CASE("a pause counts from when the worker's last chunk ended") {
  OomBackoff backoff;
  backoff.refused(4000);
  backoff.finished(0, 5);
  backoff.idle(5);
  CHECK(backoff.is_paused());
  backoff.idle(5.01);
  CHECK_FALSE(backoff.is_paused());
  CHECK(backoff.limit() == 1000);
}

TEST_CASE("the limit grows back when memory does") {
  OomBackoff backoff;
  Time now = 0;
  while (backoff.limit() != 1) now = refuse_and_wait(backoff, 1'000'000, now);
  for (int chunk = 0; chunk < 600; ++chunk, now += 0.01) backoff.finished(now, now + 0.01);
  CHECK(backoff.limit() > 1'000'000);
}

TEST_CASE("a record that never fits is given up on, however long the others take") {
  OomBackoff backoff;
  Time now = 0;
  for (int tries = 0; tries < 17; ++tries) {
    CHECK_FALSE(backoff.is_hopeless());
    now = refuse_and_wait(backoff, 1'000'000, now);
    backoff.finished(now, now + 10);
    now += 10;
  }
  CHECK(backoff.is_hopeless());
  CHECK(backoff.limit() == 1);
}

TEST_CASE("refusals that are far apart never add up") {
  OomBackoff backoff;
  Time now = 0;
  for (int tries = 0; tries < 100; ++tries) {
    now = refuse_and_wait(backoff, 1'000'000, now) + 1;
    backoff.finished(now, now);
  }
  CHECK_FALSE(backoff.is_hopeless());
}

}  // namespace
}  // namespace clyoke::schedule
