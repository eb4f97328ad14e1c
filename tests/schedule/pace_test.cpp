#include "schedule/pace.h"

#include <doctest/doctest.h>

namespace clyoke::schedule {
namespace {

constexpr Pace known{.rate = 27, .seconds = 2.5};
constexpr Pace rested{.rate = 10, .seconds = 0.35, .was_rested = true};

TEST_CASE("a long run all but replaces a remembered rate, and a short one only moves it") {
  CHECK_EQ(blend(known, {.rate = 10, .seconds = 5}, true).rate, doctest::Approx(10).epsilon(0.02));
  CHECK_EQ(blend(known, {.rate = 10, .seconds = 0.05}, false).rate, doctest::Approx(18.5));
  CHECK_EQ(blend(known, {}, false).rate, known.rate);
}

TEST_CASE("a device that came second and was rested keeps its rate, if it has one") {
  CHECK_EQ(blend(known, rested, true).rate, known.rate);
  CHECK_EQ(blend({}, rested, true).rate, doctest::Approx(rested.rate));
  CHECK_LT(blend(known, rested, false).rate, 13);
}

}  // namespace
}  // namespace clyoke::schedule
