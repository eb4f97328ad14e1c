#pragma once

#include <functional>
#include <string>
#include <vector>

#include "exec/device_session.h"
#include "exec/errors.h"
#include "exec/execute.h"
#include "job/plan.h"
#include "schedule/policy.h"

namespace clyoke::exec {

/// The devices of one run, this process's or another's, and their attempts at its chunks or
/// members. The policy holds the record of those, and this settles what their failures mean: work
/// that has no attempt left goes back to its executor, a device that fails is retired, and work
/// that fails on a second device ends the run. It belongs to the run's own thread.
class DeviceSet {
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

  DeviceSet(const RunContext& run, const job::Plan& plan, Executor executor);

  schedule::Policy& policy() { return policy_; }
  std::size_t size() const { return sessions_.size(); }
  const std::shared_ptr<DeviceSession>& session(std::size_t id) const { return sessions_[id]; }
  bool is_out(std::size_t device) const { return standings_[device] == Standing::out; }
  bool is_any_starting() const;
  bool has_lost_any() const { return !refusals_.empty(); }

  /// The device is not started unless it is called up.
  void keep_in_reserve(std::size_t device,
                       const std::string& note =
                           "not started, because the run was predicted to end sooner without it");
  /// Returns whether it was in reserve. If so, the caller must now start it.
  bool call_up(std::size_t device);
  /// The device, which is not out, has built the job.
  void admit(std::size_t device);
  /// Takes a device out of the run. `suspects` is the work that it was running. Throws if no device
  /// is left, or if some of that work has brought another down.
  void retire(std::size_t device, const Error& why, const std::vector<schedule::Range>& suspects,
              schedule::Time now);
  /// Throws the failures of the devices that are out, since no other can take their work.
  [[noreturn]] void give_up() const { throw advised(combined(refusals_)); }
  /// Retires the devices that have not answered in time.
  void enforce_timeouts(schedule::Time now);

  /// The attempt's result will not be used, whether it has ended or not.
  void abandon(schedule::Attempt attempt);
  /// Ends an attempt with an error. That retires its device, or else is the run's own and thrown.
  void fail(schedule::AttemptId id, const Error& why, bool is_devices_fault, schedule::Time now);

 private:
  enum class Standing : std::uint8_t { reserve, starting, working, out };

  /// Adds what to do about a failure that a kernel may have caused.
  Error advised(const Error& error) const;

  const RunContext& run_;
  const job::Plan& plan_;
  Executor executor_;
  schedule::Policy policy_;
  std::vector<std::shared_ptr<DeviceSession>> sessions_;
  std::vector<Standing> standings_;
  Refusals refusals_;
  std::vector<schedule::Range> suspects_;
};

}  // namespace clyoke::exec
