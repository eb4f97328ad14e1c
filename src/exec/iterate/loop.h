#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/device_session.h"
#include "exec/iterate/stepper.h"
#include "io/journal/checkpoint.h"

namespace clyoke::exec {

/// Tuning values, and the facts of a device that expressions can read, by name.
using TuningValues = std::map<std::string, std::int64_t>;

/// The values that a job was built with. The layout of its state may depend on any of them.
TuningValues tuning_of(const DeviceJob& job);
/// The checkpoint of a batch that holds the state.
io::Checkpoint checkpoint_of(const DeviceJob& job, const StepBatch& batch);

/// Such a checkpoint read back: where a resumed loop goes on from.
class LoopStart {
 public:
  explicit LoopStart(io::Checkpoint checkpoint);

  std::uint64_t step() const { return step_; }
  double stepping_s() const { return stepping_s_; }

  /// The checkpoint's tuning, except for what the user has pinned. Throws if a shape depends on
  /// such an exception.
  TuningValues tuning_for(const job::Plan& plan) const;
  /// A batch of no steps that puts the saved state in place.
  std::shared_ptr<StepBatch> restoration(const Stepper& stepper) const;

 private:
  std::shared_ptr<const io::Checkpoint> checkpoint_;
  std::uint64_t step_;
  double stepping_s_;
};

/// How far a loop has come.
struct LoopPosition {
  std::uint64_t step = 0;
  double stepping_s = 0;
  /// `until` held at that step.
  bool converged = false;
};

/// How a loop ended.
struct LoopEnd {
  /// Holds the saved buffers. Its `end` is the number of steps done.
  std::shared_ptr<const StepBatch> last;
  /// `until` never held, though the job demands it.
  bool failed_to_converge = false;
  /// What its last test saw, as "moved = 3".
  std::string last_test;
};

enum class StepForm : std::uint8_t {
  plain,
  /// One launch, which has the device's queue to itself.
  fused,
  /// The same, and it ends by itself at any check where `until` might hold.
  fused_with_until,
};

/// Takes a loop's batches to the Stepper, and from there to the device.
class StepSubmitter {
 public:
  virtual ~StepSubmitter() = default;
  /// Of the next batch. `steps_left` is 0 if the loop may end at any time. It may block.
  virtual StepForm next_form(std::uint64_t /*steps_left*/) { return StepForm::plain; }
  /// The most steps for the next batch, which begins at `step`.
  virtual std::uint64_t next_length(std::uint64_t step) = 0;
  /// Readies a batch that is not plain. `check_every` is 0 if `until` is not tested.
  virtual void fuse(StepBatch& /*batch*/, std::uint64_t /*check_every*/) {}
  /// The future ends with the batch, and holds the device's error if there was one.
  virtual std::future<void> submit(std::shared_ptr<const StepBatch> batch) = 0;
  /// Gets each batch of steps once it has ended, and lowers its `end` if that was early.
  virtual void settle(StepBatch& /*batch*/) {}
};

/// A run's submitter, which goes through the device's feeder and learns how long batches should be.
/// If the loop `may_pause`, they stay brief.
std::shared_ptr<StepSubmitter> make_batch_queue(std::shared_ptr<Stepper> stepper,
                                                std::shared_ptr<DeviceSession> session,
                                                bool may_pause = false);

/// Cuts a Stepper's steps into batches, and decides when they end. It keeps a few batches queued,
/// and so makes the device wait only where `until` must be tested.
class Loop {
 public:
  /// Gets each batch as it ends. It may block, which holds the loop back, and returns false to
  /// abandon the loop.
  using OnStepBatch = std::function<bool(std::shared_ptr<const StepBatch>)>;

  explicit Loop(const Stepper& stepper);

  /// For a trial, which runs only a part of the loop, or times a fixed number of steps.
  void stop_after(std::uint64_t most) { steps_ = std::min(steps_, most); }
  void ignore_until() { until_.reset(); }

  /// The most steps that it will run.
  std::uint64_t steps() const { return steps_; }
  bool may_end_early() const { return until_.has_value(); }
  bool is_snapshot(std::uint64_t step) const {
    return snapshot_every_ && step % *snapshot_every_ == 0;
  }
  /// The indices of the buffers that are saved.
  const std::vector<std::size_t>& saved() const { return saved_; }

  /// Blocks. Returns nothing if it was abandoned.
  std::optional<LoopEnd> run(StepSubmitter& submitter, const LoopStart* start,
                             const OnStepBatch& on_batch);
  /// A part of that: the steps up to `end`, which may lie beyond `steps()`. `until` is tested at
  /// the same steps however the loop is divided.
  std::optional<LoopPosition> advance(StepSubmitter& submitter, LoopPosition from,
                                      std::uint64_t end, const OnStepBatch& on_batch);
  /// The last part: runs the finish kernels, and brings back `buffers`.
  LoopEnd finish(StepSubmitter& submitter, const LoopPosition& at,
                 const std::vector<std::size_t>& buffers);

  /// For a loop that ends there: `until` has not held, though the job demands it.
  bool fails_to_converge(const LoopPosition& at) const { return must_converge_ && !at.converged; }
  /// What its last test saw, as "moved = 3".
  std::string last_test() const { return until_ ? until_->values_in(last_test_) : ""; }

  /// From `on_batch`: has `advance` return once the batches that are queued have ended.
  void pause() { is_pausing_ = true; }
  /// From `on_batch`: has a batch soon after hold the state, unless the loop ends there.
  void request_state() { wants_state_ = true; }

 private:
  void read_until(const job::LoopSpec& loop);
  bool is_check(std::uint64_t step) const;
  std::shared_ptr<StepBatch> plan_batch(StepSubmitter& submitter, std::uint64_t begin,
                                        std::uint64_t end, StepForm form);
  std::shared_ptr<StepBatch> next_batch(std::uint64_t begin, std::uint64_t most,
                                        StepForm form) const;
  bool until_holds(const StepBatch& batch);

  const Stepper& stepper_;
  const DeviceJob& job_;
  std::uint64_t steps_ = 1;
  std::vector<std::size_t> saved_;
  std::optional<std::uint64_t> snapshot_every_;
  /// Empty unless it can ever hold.
  std::optional<job::Expression> until_;
  std::vector<std::size_t> watched_;
  std::uint64_t check_every_ = 1;
  bool must_converge_ = false;
  job::Scope last_test_;
  bool wants_state_ = false;
  bool is_pausing_ = false;
};

}  // namespace clyoke::exec
