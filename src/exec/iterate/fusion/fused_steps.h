#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "exec/iterate/fusion/fusion_plan.h"

namespace clyoke::exec {

class FusedSteps;

/// What a batch needs to run as one launch.
struct FusedBatch {
  std::shared_ptr<FusedSteps> steps;
  compiler::FusedLaunch launch;
  /// A row for each step.
  std::vector<std::uint64_t> table;
  /// Room for `FusedStatus::steps_done`.
  device::HostMemory steps_done;
};

/// A Stepper's loop as one kernel, which does all that `Stepper::enqueue_step` queues.
class FusedSteps : public std::enable_shared_from_this<FusedSteps> {
 public:
  /// Blocks for the build, and throws Unfusable. Any thread may make it while the Stepper runs.
  FusedSteps(Stepper& stepper, FusionPlan plan);

  const std::vector<std::uint32_t>& member_counts() const { return plan_.member_counts; }
  /// Whether a launch ends by itself at any check where `until` might hold.
  bool tests_until() const { return !plan_.ranges.empty(); }

  /// Makes the batch a fused one. It ends before any step whose values cannot be computed, and
  /// throws if that is its first. `check_every` is 0 if `until` is not tested.
  void prepare(StepBatch& batch, std::uint32_t members, std::uint64_t check_every);
  void enqueue(device::Queue& queue, const FusedBatch& batch, const MemoryMap& memory);

 private:
  void add_row(std::vector<std::uint64_t>& table, const job::Scope& scope) const;
  unsigned set_call(unsigned index, const compiler::Fusion::Call& call, std::uint32_t number,
                    const MemoryMap& memory);
  void set_lasting_arguments(device::Queue& queue, const MemoryMap& memory);

  Stepper& stepper_;
  const DeviceJob& job_;
  FusionPlan plan_;
  Rewritten built_;
  device::Kernel kernel_;
  device::Memory status_;
  device::Memory table_;
  /// By the buffer that each resets.
  std::map<std::size_t, device::Memory> fillings_;
  bool has_launched_ = false;
};

}  // namespace clyoke::exec
