#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clyoke/error.h"
#include "exec/prepare/device_job.h"
#include "exec/split/reach.h"

namespace clyoke::exec::split {

/// Its message is "file:line: cause".
struct Unsplittable : Error {
  explicit Unsplittable(const std::string& reason) : Error(ErrorKind::job, reason) {}
};

/// A launch that can run as slices, along the dimension in which a slice touches the least.
class SlicedLaunch {
 public:
  /// Throws Unsplittable. `steps` bounds a `step` that the facts leave open.
  SlicedLaunch(const ReadyKernel& kernel, const LaunchFacts& facts, std::uint64_t steps = 0);

  const Slicing& slicing() const { return slicing_; }
  /// One, or one for even steps and one for odd if they differ.
  const std::vector<std::shared_ptr<Reach>>& reaches() const { return reaches_; }
  /// What an access of the reaches stands for.
  const compiler::MemoryAccess& access(std::size_t index) const {
    return footprint_->accesses[indices_[index]];
  }
  /// Throws Unsplittable, as "file:line: kernel 'k' may read anywhere in 'v'".
  [[noreturn]] void refuse_wide(std::size_t index) const;

 private:
  Reach::Evaluate evaluator(unsigned dimension, std::optional<bool> is_odd) const;
  std::uint64_t unit_of(unsigned dimension) const;
  double spread_of(unsigned dimension) const;

  std::string name_;
  std::shared_ptr<const compiler::Footprint> footprint_;
  compiler::LaunchValues values_;
  /// The arguments that are `step` itself.
  std::vector<std::uint32_t> step_arguments_;
  std::uint64_t steps_;
  bool keeps_groups_ = false;
  /// Of the footprint's accesses that are to buffers.
  std::vector<std::uint32_t> indices_;
  std::vector<Reach::Access> accesses_;
  Slicing slicing_;
  std::vector<std::shared_ptr<Reach>> reaches_;
};

}  // namespace clyoke::exec::split
