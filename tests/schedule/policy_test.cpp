#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "scenarios.h"

namespace clyoke::schedule::simulation {
namespace {

constexpr Supply plenty{.ready = 1'000'000};
/// The same while a chunk is out.
constexpr Supply in_use{.ready = 1'000'000, .held_bytes = 100};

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
  policy.join(0, {{.first_size = 100}, 10'000}, 0);
  const AttemptId first = policy.dispatched(0, {0, policy.next_size(0, plenty, 0)}, 0);
  policy.started(first, 100, 0);
  policy.finished(first, 0.01);
  const AttemptId late = policy.dispatched(0, {100, 100 + policy.next_size(0, in_use, 0.01)}, 0.01);
  policy.started(late, 100, 0.01);
  CHECK_EQ(policy.backup_worker(100, 1), std::nullopt);
  CHECK_EQ(policy.next_size(1, in_use, 1), 0);

  policy.join(1, {}, 1);
  CHECK_EQ(policy.backup_worker(100, 1), 1);
  CHECK_EQ(policy.next_size(0, in_use, 1), 0);
  policy.finished(late, 2);
  CHECK_GT(policy.next_size(0, in_use, 2), 0);
}

TEST_CASE("the first attempt to finish some work makes its rivals needless") {
  Policy policy(3, std::nullopt);
  for (WorkerId worker = 0; worker < 3; ++worker) policy.join(worker, {}, 0);
  const AttemptId slow = policy.dispatched(0, {0, 10}, 0);
  const AttemptId other = policy.dispatched(0, {10, 20}, 0);
  const AttemptId quick = policy.dispatched(1, {0, 10}, 1);
  const AttemptId broken = policy.dispatched(2, {0, 5}, 2);
  CHECK(policy.latest_at(0)->id == broken);
  policy.abandon(broken);
  CHECK(policy.latest_at(0)->id == quick);
  CHECK_FALSE(policy.finished(broken, 3).is_needed);
  CHECK(policy.finished(quick, 3).is_needed);
  CHECK_EQ(policy.latest_at(0), nullptr);
  CHECK_FALSE(policy.finished(slow, 4).is_needed);
  CHECK(policy.finished(other, 4).is_needed);
}

TEST_CASE("time with nothing in a queue is not the worker's") {
  WorkerModel worker({}, never, 0);
  for (std::uint64_t number = 0; number < 5; ++number) {
    const auto now = static_cast<Time>(10 * number);
    worker.dispatch({0, number}, {0, 900}, now);
    worker.start({0, number}, 1000, now + 3);
    worker.finish({0, number}, now + 3.5);
  }
  CHECK_EQ(worker.speed().rate(), doctest::Approx(2000));
}

TEST_CASE("waiting for other runs' turns does not shrink chunks") {
  const auto settled_size = [](bool is_shared) {
    Policy policy(1, std::nullopt);
    policy.join(0, {.largest = 10'000}, 0);
    if (is_shared) policy.limits(0).time_slice.observe(500'000, 1, true);
    Size size = 0;
    for (Time now = 0; now < 40; ++now) {
      size = policy.next_size(0, plenty, now);
      const AttemptId attempt = policy.dispatched(0, {0, size}, now);
      policy.started(attempt, size, now + 0.3);
      policy.finished(attempt, now + 0.3 + static_cast<double>(size) / 500'000);
    }
    return size;
  };
  CHECK_EQ(settled_size(true), 5000);
  CHECK_LT(settled_size(false), 1000);
}

TEST_CASE("a first chunk that never starts is run elsewhere") {
  Policy policy(2, std::nullopt);
  policy.join(0, {}, 0);
  policy.join(1, {}, 0);
  policy.dispatched(0, {0, 10}, 0);
  CHECK_EQ(policy.backup_worker(0, 1), std::nullopt);
  CHECK_EQ(policy.backup_worker(0, 3), 1);
}

TEST_CASE("without room, one chunk is dispatched only if nothing is uncommitted") {
  Policy policy(2, std::nullopt, {0, 0, false});
  policy.join(0, {}, 0);
  policy.join(1, {}, 0);
  REQUIRE_EQ(policy.next_size(0, plenty, 0), 1);
  const AttemptId attempt = policy.dispatched(0, {0, 1}, 0);
  CHECK_EQ(policy.next_size(1, in_use, 0), 0);
  policy.dropped(attempt, 0);
  CHECK_EQ(policy.next_size(1, plenty, 0), 1);
}

}  // namespace clyoke::schedule::simulation
