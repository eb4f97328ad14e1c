#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "exec/iterate/loop.h"
#include "exec/split/loop_model.h"
#include "exec/split/slicing.h"

namespace clyoke::exec::split {

/// A prepared job's loop as a LoopModel. One thread at a time may use it.
class SlicedLoop {
 public:
  /// Throws Unsplittable.
  explicit SlicedLoop(std::shared_ptr<const Stepper> stepper);

  const Stepper& stepper() const { return *stepper_; }
  const std::shared_ptr<LoopModel>& model() const { return model_; }
  /// By run kernel. Empty for one that never runs.
  const std::vector<std::optional<SlicedLaunch>>& launches() const { return launches_; }
  /// The units of its largest launch.
  std::uint64_t most_slabs() const;

  Round round(std::uint64_t begin, std::uint64_t end) const;
  /// Rounds of that many steps, with and without the kernels whose `if` reads the step.
  std::vector<Round> samples(std::uint64_t steps) const;

 private:
  void add_forms(std::size_t entry);
  void add_resets_and_swaps();
  void find_reductions();
  std::optional<Reduction> reduction_by(const LoopModel::Form& form, std::size_t buffer) const;
  bool is_grid(const job::BufferPart& part) const;
  const LoopModel::Form& largest_form() const;
  void refuse_wide_accesses() const;
  std::size_t form_at(std::size_t entry, std::uint64_t step) const;

  std::shared_ptr<const Stepper> stepper_;
  const DeviceJob& job_;
  std::shared_ptr<LoopModel> model_ = std::make_shared<LoopModel>();
  std::vector<std::optional<SlicedLaunch>> launches_;
  /// By run kernel.
  std::vector<std::size_t> first_forms_;
};

}  // namespace clyoke::exec::split
