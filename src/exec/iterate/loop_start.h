#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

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

}  // namespace clyoke::exec
