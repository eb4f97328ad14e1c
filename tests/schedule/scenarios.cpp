#include "scenarios.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace clyoke::schedule::simulation {
namespace {

Size whole(double size) {
  return static_cast<Size>(std::max(size, 1.0));
}

template <class Change>
Scenario changed(Scenario scenario, Change change) {
  change(scenario);
  return scenario;
}

Scenario changing_speed(WorkerId worker, double speed) {
  Scenario scenario = with_speeds({3, 1}, speed < 1 && worker == 0 ? 7 : 10);
  scenario.devices[worker].changes = 5;
  scenario.devices[worker].changed_speed = speed;
  return scenario;
}

/// `cost` has about the `mean` given, so that the run still takes 10 s.
Scenario varying_cost(double mean, double (*cost)(double)) {
  Scenario scenario = with_speeds({3, 1});
  scenario.cost = [=](double place) { return cost(place) / mean; };
  return scenario;
}

}  // namespace

Scenario with_speeds(const std::vector<double>& speeds, Time seconds) {
  constexpr double total_rate = 4e6;
  const double sum = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  Scenario scenario;
  for (const double speed : speeds) {
    DeviceSpec& device = scenario.devices.emplace_back();
    device.rate = total_rate * speed / sum;
    device.traits.first_size = whole(device.rate * device.latency / 2);
    device.stalls = {0.005};
  }
  scenario.total = whole(total_rate * seconds);
  scenario.read_rate = 5 * total_rate;
  return scenario;
}

Scenario nearest(double lines, Time gpu_joins) {
  constexpr Size line = 139;
  const DeviceSpec cpu{.rate = 0.2e6 * line,
                       .latency = 1e-3,
                       .traits = {256 * line, 2, 4},
                       .latency_kind = Latency::exclusive,
                       .stalls = {0.003}};
  const DeviceSpec gpu{.rate = 6e6 * line,
                       .latency = 8e-3,
                       .traits = {30'000 * line, 3, 6},
                       .joins = gpu_joins,
                       .stalls = {0.003}};
  return {.devices = {cpu, gpu},
          .total = whole(lines * line),
          .largest = 30'000'000,
          .window = 400'000'000,
          .record = line,
          .read_rate = 2e9};
}

Scenario light_bytes(double cpu, double gpu, double together, double gigabytes) {
  DeviceSpec device{.latency = 50e-6,
                    .traits = {1 << 20, 3, 8},
                    .latency_kind = Latency::added,
                    .stalls = {0.002},
                    .shared_speed = together / (cpu + gpu)};
  Scenario scenario{.devices = {device, device},
                    .total = whole(gigabytes * 1e9),
                    .largest = 16 << 20,
                    .window = 200'000'000,
                    .read_rate = 30e9};
  scenario.devices[0].rate = cpu * 1e9;
  scenario.devices[1].rate = gpu * 1e9;
  scenario.devices[1].joins = 0.2;
  return scenario;
}

Scenario serial_kernel(Time gpu_latency, Latency kind) {
  const DeviceSpec cpu{.rate = 1e6, .latency = 1e-4, .traits = {256, 2, 4}};
  const DeviceSpec gpu{.rate = 1.2e6,
                       .latency = gpu_latency,
                       .traits = {whole(0.6e6 * gpu_latency), 3, 6},
                       .latency_kind = kind,
                       .joins = 0.3};
  return {.devices = {cpu, gpu}, .total = 25'000'000, .read_rate = 2e7};
}

Scenario matrix_rows(Time seconds) {
  const double rate = 8192 / seconds;
  const DeviceSpec cpu{.rate = rate / 30, .latency = 12 * 30 / rate, .traits = {12, 2, 4}};
  const DeviceSpec gpu{.rate = rate, .latency = 128 / rate, .traits = {128, 3, 6}};
  return {.devices = {cpu, gpu}, .total = 8192, .largest = 512, .window = 6000, .read_rate = 1e5};
}

std::vector<NamedScenario> long_runs() {
  const Scenario pair = with_speeds({3, 1});
  return {
      {"one device", with_speeds({1})},
      {"equal speeds", with_speeds({1, 1})},
      {"3:1", pair},
      {"25:1", with_speeds({1, 25})},
      {"1000:1", with_speeds({1, 1000})},
      {"eight devices", with_speeds({1, 2, 3, 5, 8, 13, 21, 34})},
      {"the faster opens after 4 s", changed(pair, [](auto& s) { s.devices[0].joins = 4; })},
      {"the faster slows tenfold", changing_speed(0, 0.1)},
      {"the slower slows tenfold", changing_speed(1, 0.1)},
      {"the faster hangs", changing_speed(0, 0)},
      {"the slower hangs", changing_speed(1, 0)},
      {"the slower fails", changed(pair, [](auto& s) { s.devices[1].retires = 5; })},
      {"two recompilations of 0.3 s",
       changed(pair, [](auto& s) { s.devices[1].stalls = {0.3, 0, 0, 0, 0.3}; })},
      {"slow consumer", changed(pair, [](auto& s) { s.write_rate = 2e6; })},
      {"slow reading", changed(pair, [](auto& s) { s.read_rate = 6e5, s.readers = 4; })},
      {"slow pipe",
       changed(pair, [](auto& s) { s.arrival_rate = 2e6, s.length_is_known = false; })},
      {"unknown length", changed(pair, [](auto& s) { s.length_is_known = false; })},
      {"cost rises 100-fold", varying_cost(21.5, [](double x) { return std::pow(100, x); })},
      {"cost falls 100-fold", varying_cost(21.5, [](double x) { return std::pow(100, 1 - x); })},
      {"cost swings 100-fold five times",
       varying_cost(
           28.3, [](double x) { return std::pow(10, 1 + std::sin(x * 10 * std::numbers::pi)); })},
      {"cost jumps 100-fold and back",
       varying_cost(20.8, [](double x) { return x > 0.4 && x < 0.6 ? 100.0 : 1.0; })},
      {"length guessed 30% short", changed(pair, [](auto& s) { s.length_error = 0.7; })},
      {"nearest, 60 million lines", nearest(60e6)},
      {"serial kernel, 50 ms latency", serial_kernel(0.05, Latency::exclusive)},
      {"serial kernel, 200 ms latency", serial_kernel(0.2, Latency::side_by_side)},
      {"serial kernel, 100 ms added", serial_kernel(0.1, Latency::added)},
      {"light bytes, no shared limit", light_bytes(8, 6, 14, 140)},
      {"8,192 heavy rows", matrix_rows(11)},
  };
}

Scenario many_ranks() {
  std::vector<double> speeds(256);
  for (std::size_t i = 0; i < speeds.size(); ++i) speeds[i] = static_cast<double>(1 + i * 7 % 10);
  Scenario scenario = with_speeds(speeds);
  for (DeviceSpec& rank : scenario.devices) {
    rank.latency = 1.2e-3;
    rank.latency_kind = Latency::added;
  }
  scenario.readers = 16;
  scenario.turn = 0.004;
  return scenario;
}

}  // namespace clyoke::schedule::simulation
