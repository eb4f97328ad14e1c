#include "schedule/oom_backoff.h"

#include <doctest/doctest.h>

namespace clyoke::schedule {
namespace {

/// Refuses a chunk of that size, and returns when the worker may be dealt another.
Time refuse_and_wait(Shortage& shortage, Size size, Time now) {
  shortage.refused(size);
  for (shortage.idle(now); shortage.is_paused(); shortage.idle(now)) now += 0.001;
  return now;
}

TEST_CASE("chunks that were dealt together cut the limit once") {
  Shortage shortage;
  CHECK_FALSE(shortage.limit());
  for (const Size size : {4000, 4000, 10, 1}) shortage.refused(size);
  CHECK(shortage.limit() == 1000);
  CHECK(shortage.is_paused());
}

TEST_CASE("a pause counts from when the worker's last chunk ended") {
  Shortage shortage;
  shortage.refused(4000);
  shortage.finished(0, 5);
  shortage.idle(5);
  CHECK(shortage.is_paused());
  shortage.idle(5.01);
  CHECK_FALSE(shortage.is_paused());
  CHECK(shortage.limit() == 1000);
}

TEST_CASE("the limit grows back when memory does") {
  Shortage shortage;
  Time now = 0;
  while (shortage.limit() != 1) now = refuse_and_wait(shortage, 1'000'000, now);
  for (int chunk = 0; chunk < 600; ++chunk, now += 0.01) shortage.finished(now, now + 0.01);
  CHECK(shortage.limit() > 1'000'000);
}

TEST_CASE("a record that never fits is given up on, however long the others take") {
  Shortage shortage;
  Time now = 0;
  for (int tries = 0; tries < 17; ++tries) {
    CHECK_FALSE(shortage.is_hopeless());
    now = refuse_and_wait(shortage, 1'000'000, now);
    shortage.finished(now, now + 10);
    now += 10;
  }
  CHECK(shortage.is_hopeless());
  CHECK(shortage.limit() == 1);
}

TEST_CASE("refusals that are far apart never add up") {
  Shortage shortage;
  Time now = 0;
  for (int tries = 0; tries < 100; ++tries) {
    now = refuse_and_wait(shortage, 1'000'000, now) + 1;
    shortage.finished(now, now);
  }
  CHECK_FALSE(shortage.is_hopeless());
}

}  // namespace
}  // namespace clyoke::schedule
