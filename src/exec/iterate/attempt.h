#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>

#include "exec/device_session.h"
#include "exec/iterate/member_files.h"
#include "exec/resources.h"

namespace clyoke::exec {

/// One try at one member on one device, from reading its files to its last step. It blocks, so it
/// gets a thread of its own, which calls these functions, perhaps after the run has ended.
struct MemberAttempt {
  /// What the run's thread tells the attempt's.
  struct Signals {
    /// Makes it give up after the current batch.
    std::atomic<bool> is_abandoned = false;
    /// Asks for a checkpoint.
    std::atomic<bool> wants_state = false;
  };

  std::shared_ptr<DeviceSession> session;
  std::function<std::shared_ptr<const job::Plan>(const LoopStart*)> load;
  std::shared_ptr<Signals> signals = std::make_shared<Signals>();

  /// If it is set, no step runs until it has answered with the checkpoint to go on from, or null.
  using StartAnswer = std::shared_ptr<std::promise<std::shared_ptr<const LoopStart>>>;
  std::function<void(std::shared_ptr<const MemberShape>, StartAnswer)> on_prepared;
  /// Also gets how many such members the device could run side by side.
  std::function<void(std::shared_ptr<const MemberShape>, unsigned)> on_ready;
  /// The attempt does not get far ahead of the receipts that are still held.
  using Receipt = std::shared_ptr<std::promise<void>>;
  std::function<void(std::shared_ptr<const StepBatch>, bool is_snapshot, Receipt)> on_batch;
  /// Gets nothing if it was abandoned.
  std::function<void(std::optional<LoopEnd>)> on_end;
  std::function<void(std::exception_ptr)> on_error;

  void run() const;

 private:
  std::shared_ptr<Stepper> prepare(const LoopStart* start) const;
  std::shared_ptr<const LoopStart> ask_for_start(const std::shared_ptr<Stepper>& stepper) const;
};

/// The most members that one device runs side by side.
inline constexpr unsigned most_members_at_once = 16;

}  // namespace clyoke::exec
