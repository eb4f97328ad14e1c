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
  std::uint64_t records = 0;
  std::vector<DeviceReport> devices;
  std::vector<std::string> warnings;
};

struct Progress {
  Report so_far;
  /// From 0 to 1, if the size of the work is known.
  std::optional<double> fraction;
};

}  // namespace clyoke
