#pragma once

#include <memory>
#include <optional>

#include "clyoke/run_options.h"
#include "exec/resources.h"
#include "io/file/cache_file.h"
#include "io/store/byte_store.h"
#include "schedule/device_selection.h"

namespace clyoke::exec {

/// Gives one run's device selection a clock, and the measurements that earlier runs left in the
/// cache folder. Those are only hints, so a cache that is missing, damaged or read-only is passed
/// over. It needs neither a signature nor a table, so no device has to open before it has chosen.
class DeviceSelector {
 public:
  DeviceSelector(const Resources& resources, const std::shared_ptr<const job::Spec>& spec,
                 const RunOptions& options, const io::BorrowedBuffers& borrowed_buffers);

  /// If not, there is nothing to choose, and all devices start. Only `starts` and `narrowed` may be
  /// called.
  bool is_active() const { return selection_.has_value(); }
  bool starts(std::size_t device) const {
    return !selection_ || (selection_->first() & schedule::only(device)) != 0;
  }
  /// The resources with only the devices that start.
  Resources narrowed() const;
  bool is_patient() const { return now() < selection_->patience(); }
  /// Returns true once, if the other devices should start now.
  bool observe(const schedule::Progress& progress) { return selection_->observe(progress, now()); }
  void save(const schedule::Progress& at_end);

 private:
  double now() const {
    return std::chrono::duration<double>(device::Clock::now() - began_).count();
  }

  const Resources& resources_;
  device::Clock::time_point began_ = device::Clock::now();
  std::optional<schedule::DeviceSelection> selection_;
  io::CacheFile openings_file_;
  io::CacheFile measurements_file_;
  /// A run that finds a device open would understate its start-up time.
  bool found_all_closed_ = true;
  double disk_bytes_before_ = 0;
};

}  // namespace clyoke::exec
