#include "schedule/line_up.h"

#include <doctest/doctest.h>

#include <string>

namespace clyoke::schedule {
namespace {

constexpr Candidate cpu{.is_cpu = true, .rate = 1e6};
constexpr Candidate fast_gpu{.rate = 1e8};
constexpr Candidate like_gpu{.rate = 1.1e6};
constexpr Candidate slow_gpu{.rate = 0.4e6};

std::string starters(const Candidate& one_cpu, const Candidate& gpu, Size size,
                     Rivalry rivalry = Rivalry::none) {
  const std::vector<bool> starts = choose_line_up({one_cpu, gpu}, size, rivalry).starts;
  return std::string(starts.at(0) ? "cpu" : "") + (starts.at(1) ? "gpu" : "");
}

TEST_CASE("the line-up follows the size of the run") {
  CHECK_EQ(starters(cpu, fast_gpu, 10'000), "cpu");
  CHECK_EQ(starters(cpu, fast_gpu, 1'000'000), "gpu");
  CHECK_EQ(starters(cpu, fast_gpu, 1'000'000'000), "cpugpu");
}

TEST_CASE("devices of like speed both start, unless they got in each other's way") {
  CHECK_EQ(starters(cpu, like_gpu, 1'000'000), "cpugpu");
  CHECK_EQ(starters(cpu, like_gpu, 1'000'000, Rivalry::settled), "cpu");
  CHECK_EQ(starters(cpu, slow_gpu, 10'000'000, Rivalry::settled), "cpugpu");
}

TEST_CASE("a GPU that lost to the CPU gets one head start, in a run long enough for it") {
  const LineUp second_chance = choose_line_up({cpu, slow_gpu}, 2'500'000, Rivalry::unsettled);
  CHECK((second_chance.starts == std::vector{false, true}));
  CHECK(second_chance.is_head_start);
  CHECK_LT(second_chance.patience, 1.0);
  CHECK_EQ(starters(cpu, slow_gpu, 2'500'000, Rivalry::settled), "cpu");
  CHECK_EQ(starters(cpu, slow_gpu, 1'000'000, Rivalry::unsettled), "cpu");
}

TEST_CASE("a GPU that beat the CPU goes first in a long run, and alone in a short one") {
  CHECK(choose_line_up({cpu, like_gpu}, 10'000'000, Rivalry::settled).is_head_start);
  const LineUp shorter = choose_line_up({cpu, like_gpu}, 2'500'000, Rivalry::settled);
  CHECK((shorter.starts == std::vector{false, true}));
  CHECK_GT(shorter.patience, 2.5);
}

TEST_CASE("an untried device starts, unless the CPU is done before a GPU could open") {
  CHECK_EQ(starters({.is_cpu = true}, fast_gpu, 10'000), "cpugpu");
  CHECK_EQ(starters(cpu, {}, 1'000'000), "cpugpu");
  CHECK_EQ(starters(cpu, {}, 10'000), "cpu");
}

TEST_CASE("nothing is held back when a GPU is already open, or all devices are of one kind") {
  CHECK_EQ(starters(cpu, {.is_open = true, .rate = 1e8}, 10), "cpugpu");
  for (const Candidate& kind : {cpu, fast_gpu}) {
    CHECK((choose_line_up({kind, kind}, 10, Rivalry::none).starts == std::vector{true, true}));
  }
}

TEST_CASE("a reserve waits longer than the run should take, but not for long") {
  const Time patience = choose_line_up({cpu, fast_gpu}, 100'000, Rivalry::none).patience;
  CHECK_GT(patience, 0.1);
  CHECK_LT(patience, 1.0);
}

}  // namespace
}  // namespace clyoke::schedule
