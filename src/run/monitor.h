#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clyoke/device_info.h"
#include "clyoke/report.h"
#include "device/lane.h"
#include "io/interrupt.h"

namespace clyoke::run {

/// Sums the time that at least one of some intervals covers. They may overlap, and arrive somewhat
/// out of order.
class CoveredTime {
 public:
  void add(device::Clock::time_point begin, device::Clock::time_point end);
  double seconds() const { return std::chrono::duration<double>(total_).count(); }

 private:
  /// The latest disjoint stretches, as ends by beginning.
  std::map<device::Clock::time_point, device::Clock::time_point> recent_;
  device::Clock::duration total_{};
};

/// What a run shares with its handle: the report so far, and the means to cancel. Any thread may
/// call any member. Devices are numbered as the Engine lists them.
class Monitor {
 public:
  Monitor(std::string job, const std::vector<DeviceInfo>& devices);

  const std::shared_ptr<io::Interrupt>& interrupt() const { return interrupt_; }
  /// Seconds since the run began.
  double elapsed() const;

  void device_ready(std::size_t device);
  void device_worked(std::size_t device, const std::vector<device::Interval>& intervals);
  /// Counts a chunk whose result is used.
  void credit(std::size_t device, std::uint64_t records);
  void count_steps(std::size_t device, std::uint64_t steps);
  /// Counts a member's loop whose result is used.
  void count_loop(std::uint64_t steps, double seconds);
  /// Warns that a loop did not converge.
  void fall_short(std::string text);
  void note(std::size_t device, std::string text);
  void warn(std::string text);
  void advance(std::uint64_t records, std::optional<double> fraction);

  Progress snapshot() const;
  /// Stops the clock, and explains the devices that took no work.
  Report finish();

 private:
  const device::Clock::time_point began_ = device::Clock::now();
  const std::shared_ptr<io::Interrupt> interrupt_ = std::make_shared<io::Interrupt>();
  mutable std::mutex mutex_;
  Progress progress_;
  bool finished_ = false;
  /// By device and activity.
  std::vector<std::array<CoveredTime, 3>> busy_;
};

}  // namespace clyoke::run
