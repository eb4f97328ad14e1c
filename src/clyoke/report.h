#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clyoke {

/// What one selected device did in a run.
struct DeviceReport {
  std::string id;
  std::string name;
  /// Only results that were used count.
  std::uint64_t records = 0;
  std::uint64_t chunks = 0;
  /// The steps of resident jobs that it ran, whether or not they were used.
  std::uint64_t steps = 0;
  /// When it was ready for work, in seconds after the run began.
  std::optional<double> ready_s;
  /// The time during which at least one such command ran, by the device's own clock.
  double upload_s = 0;
  double kernel_s = 0;
  double download_s = 0;
  /// Why it took no work, or stopped taking any.
  std::string note;
};

struct Report {
  std::string job;
  double wall_s = 0;
  /// A resident job's records are its members.
  std::uint64_t records = 0;
  /// For a resident job: the steps of its members, and the time that their loops took, both summed.
  std::optional<std::uint64_t> steps;
  double stepping_s = 0;
  std::vector<DeviceReport> devices;
  std::vector<std::string> warnings;
  /// False if a loop ran out of steps before it converged. Its results are saved all the same.
  bool converged = true;
};

struct Progress {
  Report so_far;
  /// From 0 to 1, if the size of the work is known.
  std::optional<double> fraction;
};

}  // namespace clyoke
