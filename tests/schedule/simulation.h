#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulated_device.h"

namespace clyoke::schedule::simulation {

struct Scenario {
  std::vector<DeviceSpec> devices;
  Size total = 0;
  Size largest = 1'000'000;
  Size window = 20'000'000;
  std::optional<Size> fixed_size;

  Sharing sharing = Sharing::first_in_first_out;
  /// The cost of a record at a place between 0 and 1 in the input. By default it is 1.
  std::function<double(double)> cost;
  double noise = 0.1;
  unsigned seed = 1;

  /// A chunk owns the records that start in it, so it may be smaller or larger than dispatched, or
  /// empty.
  Size record = 1;
  bool length_is_known = true;
  /// What remains is reported multiplied by this.
  double length_error = 1;
  /// The rates at which input arrives, each reader reads, and the sink writes.
  double arrival_rate = never;
  double read_rate = never;
  double write_rate = never;
  unsigned readers = 8;
  /// The least time between two turns of the coordinator.
  Time turn = 10e-6;
};

struct Outcome {
  /// When the last chunk was committed.
  Time time = never;
  /// The first promise that the policy broke, if any.
  std::string fault;
  Size committed = 0;
  /// For each device: the work whose result was used, and whether it was excluded at the end.
  std::vector<Size> work;
  std::vector<bool> excluded;
  std::vector<Size> chunk_sizes;
  std::size_t backups = 0;
  /// The longest time from a record's arrival to its commit.
  Time longest_wait = 0;
};

/// Drives a policy as the executor does, against simulated devices, source and sink.
Outcome simulate(const Scenario& scenario);

/// The time for perfectly divisible work, with each device at its peak rate from when it joins.
Time ideal_time(const Scenario& scenario);

/// The shortest simulated time with only one of the devices.
Time best_single_time(const Scenario& scenario);

}  // namespace clyoke::schedule::simulation
