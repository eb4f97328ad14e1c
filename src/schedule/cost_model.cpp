#include "schedule/cost_model.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace clyoke::schedule {
namespace {

// Until a GPU has been opened once, this is the price put on opening it.
constexpr Time presumed_opening = 0.12;
// About the most that a host can read, or a bus carry.
constexpr Time least_per_byte = 1 / 40e9;
// Devices start more slowly side by side.
constexpr double interference = 1.25;
// Building a program that the driver has seen before, and one that it has not.
constexpr Time warm_build = 0.04;
constexpr Time cold_build = 0.2;
// What one run showed of a set fades away over this many runs without it.
constexpr double memory = 40;
constexpr unsigned most_runs_counted = 4;

/// How far a time moves towards a new one. Noise only ever slows a run, so a quicker one is
/// believed at once and a slower one by degrees.
double weight_of(Time latest, Time expected) {
  return latest <= expected ? 1 : std::min(0.3, 0.2 * expected / (latest - expected));
}

Cost between(const Cost& from, const Cost& to, double part) {
  return {std::lerp(from.startup, to.startup, part), std::lerp(from.per_byte, to.per_byte, part)};
}

}  // namespace

std::vector<DeviceMask> CostModel::sets() const {
  std::vector<DeviceMask> sets;
  DeviceMask gpus = 0;
  for (std::size_t id = 0; id < devices.size(); ++id) {
    if (devices[id].twin == id) sets.push_back(only(id));
    if (!devices[id].is_cpu) gpus |= only(id);
  }
  if (std::popcount(gpus) > 1) sets.push_back(gpus);
  sets.push_back(all());
  return sets;
}

Time CostModel::opening(DeviceMask set) const {
  Time slowest = 0;
  for (; set != 0; set &= set - 1) {
    const Candidate& device = devices[std::countr_zero(set)];
    const bool is_known = device.opening > 0 || device.is_cpu;
    slowest = std::max(slowest, is_known ? device.opening : presumed_opening);
  }
  return slowest;
}

/// One device is as quick as its input can reach it, and several add up.
Cost CostModel::best_case(DeviceMask set, double bytes) const {
  if (std::has_single_bit(set)) return {opening(set) + warm_build + closing(set), least_per_byte};
  Time startup = 0;
  double throughput = 0;
  for (; set != 0; set &= set - 1) {
    const Cost alone = estimate(only(devices[std::countr_zero(set)].twin), bytes);
    startup = std::max(startup, alone.startup);
    throughput += 1 / std::max(alone.per_byte, least_per_byte);
  }
  return {interference * startup, std::max(1 / throughput, least_per_byte)};
}

Cost CostModel::estimate(DeviceMask set, double bytes) const {
  const Cost best = best_case(set, bytes);
  const auto found = measured.find(set);
  if (found == measured.end()) return best;
  const Measurement& known = found->second;
  Cost cost = known.cost;
  if (bytes > known.bytes) {
    // A short run says little about a long one.
    const double doubt = resolution / std::max(known.span, resolution);
    cost.per_byte = std::lerp(cost.per_byte, best.per_byte, doubt);
    cost.startup = known.cost.of(known.bytes) - known.bytes * cost.per_byte;
  }
  // What several devices did in a long run does not hold for one that ends before all have joined.
  if (cost.of(bytes) < best.of(bytes)) return std::has_single_bit(set) ? cost : best;
  return between(cost, best, std::min(known.age / (memory * std::max(known.runs, 1U)), 1.0));
}

void CostModel::learn(DeviceMask set, Measurement run, Time latency) {
  const auto [entry, is_new] = measured.try_emplace(set);
  Measurement& known = entry->second;
  if (known.runs == 0) {
    const bool was_cold = is_new && latency > opening(set) + cold_build;
    if (was_cold) run.cost.startup -= latency - opening(set) - warm_build;
    known = run;
    known.runs = was_cold ? 0 : 1;
    return;
  }
  const Time took = run.cost.of(run.bytes);
  double weight = weight_of(took, known.cost.of(run.bytes));
  if (run.bytes > 2 * known.bytes && known.span < 10 * resolution) weight = 1;
  if (2 * run.bytes < known.bytes && run.span < 10 * resolution) {
    // A brief run shows only the start-up time.
    run.cost = {took - run.bytes * known.cost.per_byte, known.cost.per_byte};
    run.bytes = known.bytes;
    run.span = known.span;
  }
  known = {between(known.cost, run.cost, weight), run.bytes, run.span,
           std::min(known.runs + 1, most_runs_counted)};
}

void CostModel::learn_opening(std::size_t device, Time opening) {
  Time& known = devices[device].opening;
  known = known > 0 ? std::lerp(known, opening, weight_of(opening, known)) : opening;
}

}  // namespace clyoke::schedule
