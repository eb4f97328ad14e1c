#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/interrupt.h"
#include "clyoke/device_info.h"
#include "clyoke/report.h"
#include "device/queue.h"

namespace clyoke::exec {

/// Sums the time that at least one of some intervals covers. They may overlap, and arrive somewhat
/// out of order.
class CoveredTime {
 public:
  void add(device::Clock::time_point begin, device::Clock::time_point end);
  double seconds() const { return std::chrono::duration<double>(total_).count(); }

 private:
  /// The latest disjoint intervals, as ends by beginning.
  std::map<device::Clock::time_point, device::Clock::time_point> recent_;
  device::Clock::duration total_{};
};

/// What a run shares with its handle: the report so far, and the means to cancel. Any thread may
/// call any member. Devices are numbered as the Engine lists them.
class Monitor : public std::enable_shared_from_this<Monitor> {
 public:
  Monitor(std::string job, const std::vector<DeviceInfo>& devices, bool keeps_timeline);

  const std::shared_ptr<Interrupt>& interrupt() const { return interrupt_; }
  /// The run has waited for its turn until now. It must be called before any other thread records.
  void start_clock();
  /// Seconds since the run began.
  double elapsed() const;

  /// Has `change` edit the report so far, under the lock.
  void update(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change(progress_.so_far);
  }
  void note(std::size_t device, const std::string& text) {
    update([&](Report& report) { report.devices[device].note = text; });
  }
  void warn(const std::string& text) {
    update([&](Report& report) { report.warnings.push_back(text); });
  }
  /// Writing, and waiting for input, belong to no device.
  void record(std::optional<std::size_t> device, std::span<const device::Interval> intervals,
              const device::Load& load = {});
  /// The run has been waiting for input from `since` until now.
  void record_wait(device::Clock::time_point since, std::string what);
  /// Counts the work that an earlier run finished.
  void count_resumed(std::uint64_t records, std::uint64_t steps = 0);
  /// The records so far are to be run again, and no longer count.
  void start_over();
  /// The run has a checkpoint on the disk.
  void note_resumable();
  /// Counts a chunk or a member whose result is used.
  void credit(std::size_t device, std::uint64_t records);
  void advance(std::uint64_t records, std::optional<double> fraction);

  /// The spans and the first device's load since the last call.
  std::pair<std::vector<Span>, device::Load> take_activity();

  Progress snapshot() const;
  /// Stops the clock, and explains the devices that took no work.
  Report finish();

 private:
  device::Clock::time_point began_ = device::Clock::now();
  const std::shared_ptr<Interrupt> interrupt_ = std::make_shared<Interrupt>();
  mutable std::mutex mutex_;
  Progress progress_;
  bool finished_ = false;
  /// By activity, and for most activities by device.
  std::map<std::pair<Activity, std::size_t>, CoveredTime> busy_;
  bool keeps_timeline_;
  /// Apart from the rest, since each snapshot would copy it.
  std::vector<Span> timeline_;
};

}  // namespace clyoke::exec
