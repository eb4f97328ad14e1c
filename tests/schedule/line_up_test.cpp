#include "schedule/line_up.h"

#include <doctest/doctest.h>

#include <string>

namespace clyoke::schedule {
namespace {

constexpr Candidate cpu{.is_cpu = true, .rate = 1e6};
constexpr Candidate fast_gpu{.rate = 1e8};
constexpr Candidate like_gpu{.rate = 1.1e6};

std::string starters(const Candidate& one_cpu, const Candidate& gpu, Size size,
                     bool compete = false) {
  const std::vector<bool> starts = choose_line_up({one_cpu, gpu}, size, compete).starts;
  return std::string(starts.at(0) ? "cpu" : "") + (starts.at(1) ? "gpu" : "");
}

TEST_CASE("the line-up follows the size of the run") {
  CHECK_EQ(starters(cpu, fast_gpu, 10'000), "cpu");
  CHECK_EQ(starters(cpu, fast_gpu, 1'000'000), "gpu");
  CHECK_EQ(starters(cpu, fast_gpu, 1'000'000'000), "cpugpu");
}

TEST_CASE("devices of like speed both start, unless they got in each other's way") {
  CHECK_EQ(starters(cpu, like_gpu, 1'000'000), "cpugpu");
  CHECK_EQ(starters(cpu, like_gpu, 1'000'000, true), "cpu");
  CHECK_EQ(starters(cpu, like_gpu, 10'000'000, true), "cpugpu");
}

TEST_CASE("an untried device starts, unless the CPU is done before a GPU could open") {
  CHECK_EQ(starters({.is_cpu = true}, fast_gpu, 10'000), "cpugpu");
  CHECK_EQ(starters(cpu, {}, 1'000'000), "cpugpu");
  CHECK_EQ(starters(cpu, {}, 10'000), "cpu");
}

TEST_CASE("nothing is held back when a GPU is already open, or all devices are of one kind") {
  CHECK_EQ(starters(cpu, {.is_open = true, .rate = 1e8}, 10), "cpugpu");
  for (const Candidate& kind : {cpu, fast_gpu}) {
    CHECK((choose_line_up({kind, kind}, 10, false).starts == std::vector{true, true}));
  }
}

TEST_CASE("a reserve waits longer than the run should take, but not for long") {
  const Time patience = choose_line_up({cpu, fast_gpu}, 100'000, false).patience;
  CHECK_GT(patience, 0.1);
  CHECK_LT(patience, 1.0);
}

}  // namespace
}  // namespace clyoke::schedule
