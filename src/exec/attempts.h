#pragma once

#include <functional>
#include <string>
#include <vector>

#include "exec/device_set.h"
#include "schedule/policy.h"

namespace clyoke::exec {

/// The attempts of one run, at the chunks of a stream or the members of a sweep, on this process's
/// devices or another's. The policy holds their record, and this settles what their failures mean:
/// work that has no attempt left goes back to its executor, a device that fails is retired, and
/// work that fails on a second device ends the run. It belongs to the run's own thread.
class Attempts {
 public:
  struct Executor {
    /// The workers that each device counts as: worker `w` is on device `w / slots`.
    std::size_t slots = 1;
    /// A remote device keeps its work until it answers, even once it is retired.
    bool is_remote_work_exclusive = false;
    /// The work must be dispatched again.
    std::function<void(schedule::Range)> requeue;
    /// The message of an error in that work, with its place.
    std::function<std::string(schedule::Range, const Error&)> place;
  };

  Attempts(const Resources& resources, Monitor& monitor, const job::Plan& plan, Executor executor);

  schedule::Policy& policy() { return policy_; }
  const schedule::Policy& policy() const { return policy_; }
  DeviceSet& devices() { return devices_; }
  const DeviceSet& devices() const { return devices_; }

  /// The attempt's result will not be used, whether it has ended or not.
  void abandon(schedule::Attempt attempt);
  /// Ends an attempt with an error. That retires its device, or else is the run's own and thrown.
  void fail(schedule::AttemptId id, const Error& why, bool is_devices_fault, schedule::Time now);
  /// Takes the device out of the run. `suspects` is the work that it was running. Throws if no
  /// device is left, or if some of that work has brought another down.
  void retire(std::size_t device, const Error& why, const std::vector<schedule::Range>& suspects,
              schedule::Time now);
  /// Retires the devices that have not answered in time.
  void enforce_timeouts(schedule::Time now);

 private:
  const Resources& resources_;
  Executor executor_;
  DeviceSet devices_;
  schedule::Policy policy_;
  std::vector<schedule::Range> suspects_;
};

}  // namespace clyoke::exec
