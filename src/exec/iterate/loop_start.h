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

/// What a Stepper's buffers mean: their layout may depend on any tuning value.
struct StateLayout {
  explicit StateLayout(const Stepper& stepper);

  /// The checkpoint of a batch that holds the state.
  io::Checkpoint checkpoint_of(const job::Plan& plan, const StepBatch& batch) const;
  std::uint64_t total_bytes() const;

  TuningValues tuning;
  /// Of every state and scratch buffer, by its index.
  std::map<std::size_t, std::uint64_t> bytes;
};

/// Where a resumed loop goes on from.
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
