#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "scenarios.h"

namespace clyoke::schedule::simulation {
namespace {

constexpr Supply plenty{.ready = 1'000'000, .largest = 10'000, .window = 100'000, .room = 100'000};

Outcome faultless(const Scenario& scenario) {
  Outcome outcome = simulate(scenario);
  REQUIRE_EQ(outcome.fault, "");
  REQUIRE_EQ(outcome.committed, scenario.total);
  return outcome;
}

Scenario random_scenario(unsigned seed) {
  std::mt19937 random(seed);
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, static_cast<double>(random()) / std::mt19937::max());
  };
  const auto size_between = [&](double low, double high) {
    return static_cast<Size>(between(low, high));
  };

  Scenario scenario;
  scenario.seed = seed;
  scenario.total = size_between(1, 1e6);
  const auto total = static_cast<double>(scenario.total);
  scenario.largest = 1 + size_between(total / 100, total);
  scenario.window = 1 + size_between(total / 50, 2 * total);
  scenario.sharing = one_in(2) ? Sharing::equal_shares : Sharing::first_in_first_out;
  scenario.length_is_known = !one_in(3);
  if (one_in(4)) scenario.length_error = between(0.2, 5);
  if (one_in(4)) scenario.record = 1 + size_between(total / 1000, total / 10);
  if (one_in(4)) scenario.arrival_rate = total * between(1, 10);
  if (one_in(4)) scenario.write_rate = total * between(1, 10);
  if (one_in(2)) scenario.read_rate = total * between(1, 100);
  if (one_in(5)) scenario.fixed_size = 1 + size_between(total / 100, total);

  scenario.devices.resize(1 + random() % 5);
  for (DeviceSpec& device : scenario.devices) {
    device.rate = total * between(0.5, 50);
    device.latency = between(2e-5, 0.02);
    device.latency_kind = static_cast<Latency>(random() % 3);
    device.traits.first_size = 1 + size_between(total / 1000, total);
    device.traits.queues = 1 + static_cast<unsigned>(random() % 3);
    device.traits.depth = device.traits.queues + static_cast<unsigned>(random() % 3);
    if (one_in(2)) device.joins = between(0.001, 0.5);
    if (one_in(3)) device.stalls = {between(0.01, 1), 0, between(0.01, 1)};
    if (one_in(3)) device.shared_speed = between(0.2, 1);
    // The first device is there from the start and lasts, so that every run can end.
    if (&device == scenario.devices.data()) {
      device.joins = 0;
    } else if (one_in(3)) {
      device.changes = device.joins + between(0.001, 0.5);
      device.changed_speed = one_in(2) ? 0 : between(0.01, 1);
    } else if (one_in(3)) {
      device.retires = device.joins + between(0.001, 0.5);
    }
  }
  return scenario;
}

}  // namespace

TEST_CASE("any run commits everything and keeps to the budget") {
  for (unsigned seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    faultless(random_scenario(seed));
  }
}

TEST_CASE("a tiny input is one or two chunks") {
  CHECK_EQ(faultless(nearest(200)).chunk_sizes.size(), 1);
  CHECK_LE(faultless(nearest(500, 0)).chunk_sizes.size(), 2);
}

TEST_CASE("a slow pipe gets its answers at once") {
  Scenario scenario = nearest(50);
  scenario.arrival_rate = 139 * 10;
  scenario.length_is_known = false;
  CHECK_LT(faultless(scenario).longest_wait, 0.1);
  scenario.fixed_size = 100'000;
  CHECK_LT(faultless(scenario).longest_wait, 0.5);
}

TEST_CASE("a slow consumer does not turn chunks into slivers") {
  Scenario scenario = with_speeds({3, 1}, 3);
  scenario.window = 2'000'000;
  const std::size_t unhindered = faultless(scenario).chunk_sizes.size();
  scenario.write_rate = 1e6;
  CHECK_LT(faultless(scenario).chunk_sizes.size(), 2 * unhindered);
}

TEST_CASE("records that become costlier for everyone are not run twice") {
  Scenario scenario = with_speeds({1, 1}, 1);
  scenario.cost = [](double place) { return place < 0.5 ? 1 : 20; };
  CHECK_LE(faultless(scenario).backups, 1);
}

TEST_CASE("the device that lowers the total rate is excluded, whichever opened first") {
  CHECK_EQ(faultless(light_bytes(50, 30, 40, 20)).excluded, std::vector{false, true});
  CHECK_EQ(faultless(light_bytes(30, 40, 25, 20)).excluded, std::vector{true, false});
  CHECK_EQ(faultless(light_bytes(40, 30, 50, 20)).excluded, std::vector{false, false});
}

TEST_CASE("a device that is slow to warm up still takes over from a slower one") {
  for (const double gpu : {36, 12}) {
    Scenario scenario = light_bytes(25, gpu, gpu / 2 + 8, 64);
    scenario.devices[1].warm_up = 0.08;
    const Outcome outcome = faultless(scenario);
    CHECK_EQ(outcome.excluded, std::vector{gpu > 25, gpu < 25});
    CHECK_LT(outcome.time, 1.15 * best_single_time(scenario));
  }
}

TEST_CASE("a device is excluded if the others would fill the window while it runs one chunk") {
  Scenario scenario = serial_kernel(0.2, Latency::side_by_side);
  scenario.total = 10'000'000;
  scenario.window = 150'000;
  const Outcome outcome = faultless(scenario);
  CHECK(outcome.excluded[1]);
  CHECK_LT(outcome.time, 1.03 * best_single_time(scenario));
}

TEST_CASE("a fixed size never adapts, yet survives a hang") {
  Scenario scenario = with_speeds({3, 1}, 1);
  scenario.fixed_size = 10'000;
  const Outcome outcome = faultless(scenario);
  CHECK_EQ(outcome.chunk_sizes, std::vector<Size>(400, 10'000));
  CHECK_EQ(outcome.backups, 0);

  scenario.devices[1].changes = 0.5;
  scenario.devices[1].changed_speed = 0;
  CHECK_EQ(faultless(scenario).backups, scenario.devices[1].traits.queues);
}

TEST_CASE("an overdue worker gets nothing new until it answers") {
  Policy policy(2, std::nullopt);
  policy.join(0, {.first_size = 100}, 0);
  policy.dispatched(1, 0, policy.next_size(0, plenty, 0), 0);
  policy.started(1, 100, 0);
  policy.finished(1, 0.01);
  policy.dispatched(2, 0, policy.next_size(0, plenty, 0.01), 0.01);
  policy.started(2, 100, 0.01);
  CHECK_EQ(policy.backup_worker(2, 1), std::nullopt);
  CHECK_EQ(policy.next_size(1, plenty, 1), 0);

  policy.join(1, {}, 1);
  CHECK_EQ(policy.backup_worker(2, 1), 1);
  CHECK_EQ(policy.next_size(0, plenty, 1), 0);
  policy.finished(2, 2);
  CHECK_GT(policy.next_size(0, plenty, 2), 0);
}

TEST_CASE("time with nothing in a queue is not the worker's") {
  WorkerModel worker({}, never, 0);
  for (Ticket ticket = 0; ticket < 5; ++ticket) {
    const auto now = static_cast<Time>(10 * ticket);
    worker.dispatch(ticket, 900, now);
    worker.start(ticket, 1000, now + 3);
    worker.finish(ticket, now + 3.5);
  }
  CHECK_EQ(worker.speed().rate(), doctest::Approx(2000));
}

TEST_CASE("waiting for other runs' turns does not shrink chunks") {
  const auto settled_size = [](const Supply& supply) {
    Policy policy(1, std::nullopt);
    policy.join(0, {}, 0);
    Size size = 0;
    for (Ticket ticket = 0; ticket < 40; ++ticket) {
      const auto now = static_cast<Time>(ticket);
      size = policy.next_size(0, supply, now);
      policy.dispatched(ticket, 0, size, now);
      policy.started(ticket, size, now + 0.3);
      policy.finished(ticket, now + 0.3 + static_cast<double>(size) / 500'000);
      policy.committed();
    }
    return size;
  };
  Supply shared = plenty;
  shared.shared_size = 5000;
  CHECK_EQ(settled_size(shared), 5000);
  CHECK_LT(settled_size(plenty), 1000);
}

TEST_CASE("a first chunk that never starts is run elsewhere") {
  Policy policy(2, std::nullopt);
  policy.join(0, {}, 0);
  policy.join(1, {}, 0);
  policy.dispatched(1, 0, 10, 0);
  CHECK_EQ(policy.backup_worker(1, 1), std::nullopt);
  CHECK_EQ(policy.backup_worker(1, 3), 1);
}

TEST_CASE("without room, one chunk is dispatched only if nothing is uncommitted") {
  Supply full = plenty;
  full.room = 0;
  Policy policy(2, std::nullopt);
  policy.join(0, {}, 0);
  policy.join(1, {}, 0);
  REQUIRE_EQ(policy.next_size(0, full, 0), 1);
  policy.dispatched(1, 0, 1, 0);
  CHECK_EQ(policy.next_size(1, full, 0), 0);
  policy.dropped(1, 0);
  policy.committed();
  CHECK_EQ(policy.next_size(1, full, 0), 1);
}

}  // namespace clyoke::schedule::simulation
