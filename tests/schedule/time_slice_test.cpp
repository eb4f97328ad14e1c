#include "schedule/budget.h"

#include <doctest/doctest.h>

namespace clyoke::schedule {
namespace {

constexpr double units_a_second = 1e6;

/// Four chunks at a time run side by side, and the first to end is charged for all.
TimeSlice after_bunches(bool is_shared) {
  constexpr std::uint64_t size = 10'000;
  TimeSlice time_slice;
  for (int index = 0; index < 40; ++index) {
    time_slice.observe(size, index % 4 == 0 ? 4 * size / units_a_second : 0, is_shared);
  }
  return time_slice;
}

double seconds_of_largest(const TimeSlice& time_slice, std::uint64_t first_size) {
  return static_cast<double>(time_slice.limit(1 << 30, {first_size})) / units_a_second;
}

TEST_CASE("chunks that end in bunches are still cut short") {
  CHECK_GT(seconds_of_largest(after_bunches(false), 1), 0.012);
  CHECK_LT(seconds_of_largest(after_bunches(false), 1), 0.020);
  CHECK_GT(seconds_of_largest(after_bunches(true), 1), 0.008);
  CHECK_LT(seconds_of_largest(after_bunches(true), 1), 0.013);
}

TEST_CASE("no chunk is cut below what fills the device") {
  CHECK_GE(seconds_of_largest(after_bunches(true), 500'000), 0.5);
}

TEST_CASE("a size is asked for only while other runs are on the device") {
  CHECK_EQ(TimeSlice().shared_size(), 0);
  CHECK_EQ(after_bunches(false).shared_size(), 0);
  CHECK_EQ(after_bunches(true).shared_size(), doctest::Approx(10'000).epsilon(0.25));
}

}  // namespace
}  // namespace clyoke::schedule
