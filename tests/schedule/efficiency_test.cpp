#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>

#include "scenarios.h"

namespace clyoke::schedule::simulation {
namespace {

struct Excess {
  double mean = 0;
  double worst = -1;
};

/// By what part of `reference` the runs take longer, over several seeds.
Excess excess_over(Time reference, Scenario scenario, Sharing sharing, unsigned seeds) {
  Excess excess;
  scenario.sharing = sharing;
  for (scenario.seed = 1; scenario.seed <= seeds; ++scenario.seed) {
    const Outcome outcome = simulate(scenario);
    REQUIRE_EQ(outcome.fault, "");
    excess.mean += (outcome.time / reference - 1) / seeds;
    excess.worst = std::max(excess.worst, outcome.time / reference - 1);
  }
  return excess;
}

void check_within(double part, Time reference, const Scenario& scenario, unsigned seeds = 1) {
  CHECK_LT(excess_over(reference, scenario, Sharing::first_in_first_out, seeds).mean, part);
  CHECK_LT(excess_over(reference, scenario, Sharing::equal_shares, seeds).mean, part);
}

void check_against_best_device(const Scenario& scenario) {
  const Time best = best_single_time(scenario);
  check_within(std::max(0.03, 0.03 / best), best, scenario);
}

void print_row(const std::string& name, Time reference, const Scenario& scenario) {
  std::printf("| %s | %.2f s ", name.c_str(), reference);
  for (const Sharing sharing : {Sharing::first_in_first_out, Sharing::equal_shares}) {
    const Excess excess = excess_over(reference, scenario, sharing, 20);
    std::printf("| %+.1f%% (%+.1f%%) ", 100 * excess.mean, 100 * excess.worst);
  }
  std::puts("|");
}

std::vector<NamedScenario> competing_runs() {
  Scenario starved_feeder = nearest(40e6);
  starved_feeder.devices[1].shared_speed = 0.85;
  return {
      {"bytes: CPU 50, GPU 30, both 40 GB/s", light_bytes(50, 30, 40, 32)},
      {"bytes: CPU 30, GPU 40, both 32 GB/s", light_bytes(30, 40, 32, 32)},
      {"bytes: CPU 30, GPU 40, both 25 GB/s", light_bytes(30, 40, 25, 32)},
      {"nearest, where the CPU slows the GPU by 15%", starved_feeder},
  };
}

}  // namespace

TEST_CASE("long runs end within 3% of perfectly divisible work") {
  for (const NamedScenario& run : long_runs()) {
    INFO(run.name);
    check_within(0.03, ideal_time(run.scenario), run.scenario, 3);
  }
}

TEST_CASE("256 unequal ranks end within 5% of perfectly divisible work") {
  const Scenario scenario = many_ranks();
  CHECK_LT(excess_over(ideal_time(scenario), scenario, Sharing::equal_shares, 1).mean, 0.05);
}

TEST_CASE("runs of any length take no longer than on the best device plus 3% or 30 ms") {
  for (const double lines : {1e3, 1e4, 6e4, 1e5, 3e5, 1e6, 5e6, 2e7}) {
    for (const Time gpu_joins : {0.0, 0.3}) {
      INFO(lines, " lines, and the GPU joins at ", gpu_joins);
      check_against_best_device(nearest(lines, gpu_joins));
    }
  }
  for (const Time seconds : {0.025, 0.3}) check_against_best_device(matrix_rows(seconds));
}

TEST_CASE("a first launch that stalls does not hold up a short run") {
  Scenario scenario = nearest(8e4);
  scenario.devices[1].stalls = {1.0};
  check_against_best_device(scenario);

  scenario = nearest(1e6, 0);
  scenario.devices[0].stalls = {1.0};
  check_against_best_device(scenario);
}

TEST_CASE("devices that compete take no longer than the best of them") {
  for (const NamedScenario& run : competing_runs()) {
    INFO(run.name);
    check_against_best_device(run.scenario);
  }
}

TEST_CASE("a GPU that a busy CPU starves gets the run, and one that is just slow costs little") {
  Scenario scenario = light_bytes(10, 40, 50, 64);
  DeviceSpec& gpu = scenario.devices[1];
  gpu.traits.needs_feeding = true;
  gpu.warm_up = 0.05;
  gpu.stalls.clear();
  for (const double shared_speed : {0.002, 0.02, 0.1}) {
    INFO(shared_speed);
    gpu.shared_speed = shared_speed;
    check_within(0.2, best_single_time(scenario), scenario, 3);
  }
  gpu.shared_speed = 1;
  gpu.warm_up = 0;
  scenario.total /= 4;
  for (const double rate : {1e7, 3e8, 3e9}) {
    INFO(rate);
    gpu.rate = rate;
    check_within(0.04, best_single_time(scenario), scenario, 3);
  }
}

TEST_CASE("figures" * doctest::skip()) {
  std::vector<NamedScenario> runs = long_runs();
  runs.push_back({"256 unequal ranks", many_ranks()});

  std::puts("| run | ideal | first in, first out | equal shares |");
  for (const NamedScenario& run : runs) print_row(run.name, ideal_time(run.scenario), run.scenario);

  runs = competing_runs();
  runs.push_back({"nearest, 100,000 lines", nearest(1e5)});
  runs.push_back({"nearest, 20 million lines", nearest(2e7)});
  std::puts("\n| run | best device | first in, first out | equal shares |");
  for (const NamedScenario& run : runs) {
    print_row(run.name, best_single_time(run.scenario), run.scenario);
  }
}

}  // namespace clyoke::schedule::simulation
