#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "clyoke/error.h"
#include "device/device.h"
#include "exec/monitor.h"
#include "exec/resources.h"

namespace clyoke::exec {

/// One run's use of one device: its client of the feeder, and the record of what it did
/// there. Any thread may call any member, even after the run has ended.
class DeviceSession {
 public:
  DeviceSession(std::shared_ptr<LazyDevice> lazy, std::size_t index,
                std::shared_ptr<Monitor> monitor, double share);

  const std::shared_ptr<device::Client>& client() const { return client_; }

  /// Opens the device and calls `build` on it, timing both. Blocks.
  void prepare(const std::function<void(std::shared_ptr<device::Device>)>& build);
  /// The device, if it is open already.
  std::shared_ptr<device::Device> device_if_open();

  void record(const device::Outcome& outcome, std::vector<KernelReport> kernels) const {
    monitor_->record(index_, outcome.intervals, outcome.load);
    if (kernels.empty()) return;
    update([&](DeviceReport& report) { report.kernels = std::move(kernels); });
  }
  void record(const device::Interval& interval) const { monitor_->record(index_, {&interval, 1}); }

  void update(const std::function<void(DeviceReport&)>& change) const {
    monitor_->update([&](Report& report) { change(report.devices[index_]); });
  }

  /// An error once the device has owed the run an answer for `timeout` seconds, or another run's
  /// kernel has blocked it. Building does not count.
  std::optional<Error> lateness(std::optional<double> timeout) const;
  /// The device has failed, so that later runs must open it anew.
  void discard_device() const { lazy_->discard(last_used()); }

 private:
  std::shared_ptr<device::Device> last_used() const;

  const std::shared_ptr<LazyDevice> lazy_;
  const std::size_t index_;
  const std::shared_ptr<Monitor> monitor_;
  const std::shared_ptr<device::Client> client_;
  mutable std::mutex mutex_;
  std::weak_ptr<device::Device> device_;
};

}  // namespace clyoke::exec
