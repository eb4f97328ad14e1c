#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "exec/device_session.h"
#include "exec/monitor.h"
#include "exec/refusals.h"
#include "exec/resources.h"
#include "job/plan.h"

namespace clyoke::exec {

/// Which of the selected devices take part in a run, and why the others do not.
class DeviceSet {
 public:
  DeviceSet(const Resources& resources, Monitor& monitor, const job::Plan& plan);

  std::size_t size() const { return entries_.size(); }
  const std::shared_ptr<DeviceSession>& session(std::size_t device) const {
    return entries_[device].session;
  }
  bool is_out(std::size_t device) const { return entries_[device].standing == Standing::out; }
  /// No device is still starting.
  bool is_settled() const;

  bool has_lost_any() const { return refusals_.count() > 0; }

  /// The device is not started unless it is called up.
  void keep_in_reserve(std::size_t device);
  /// Returns the reserves, which the caller must now start.
  std::vector<std::size_t> call_up_reserves();
  void admit(std::size_t device);
  /// The device cannot run the job, or has failed. Throws if no other is left, or if `is_fatal`.
  void fail(std::size_t device, const Error& why, bool is_fatal = false);

  /// The error to fail a device with that is in the run and has not answered in time.
  std::optional<Error> lateness(std::size_t device) const {
    return is_out(device) ? std::nullopt : session(device)->lateness(timeout_);
  }

 private:
  enum class Standing : std::uint8_t { reserve, starting, working, out };
  struct Entry {
    std::string label;
    std::shared_ptr<DeviceSession> session;
    Standing standing = Standing::starting;
  };

  Monitor& monitor_;
  std::vector<Entry> entries_;
  Refusals refusals_;
  std::optional<double> timeout_;
  /// What follows the report of a failure that a kernel may have caused.
  std::string advice_;
};

}  // namespace clyoke::exec
