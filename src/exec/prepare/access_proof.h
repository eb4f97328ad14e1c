#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/bounds_cache.h"
#include "exec/prepare/window.h"
#include "job/launch_range.h"

namespace clyoke::exec {

/// What is known of one launch, or of all the launches of a loop, before it is queued.
struct LaunchFacts {
  /// Empty if it varies.
  std::optional<job::LaunchRange> range;
  /// The bytes of each by-value argument that does not vary.
  std::vector<std::vector<std::byte>> values;
  /// The memory of each pointer argument, unless that is local memory whose size varies.
  std::vector<std::optional<Window>> windows;

  /// Empty if it is not known.
  Window window_of(const compiler::MemoryObject& object) const;
};

compiler::LaunchValues values_of(const LaunchFacts& launch);

/// What a footprint leaves open in a launch.
struct Doubts {
  /// The accesses that may leave their memory.
  std::vector<std::uint32_t> accesses;
  /// How far atomics may move each sum of integers from 0, by its buffer. UINT64_MAX if that is
  /// unknown, or if an unsigned one may fall.
  std::map<std::size_t, std::uint64_t> most_added;
};

/// Holds one kernel's footprint against the memory of its launches. Any thread may use it.
class AccessProof {
 public:
  /// Unless it `is_checked`, it doubts only the accesses that the result of a cut depends on.
  AccessProof(const job::Plan& plan, const job::BoundKernel& kernel, bool is_checked);

  Doubts doubts(const LaunchFacts& launch) const;
  /// All the accesses that it may ever doubt.
  const std::vector<std::uint32_t>& watched() const { return watched_; }

 private:
  /// An atomic addition to a sum of integers.
  struct Addition {
    std::uint32_t access = 0;
    std::size_t buffer = 0;
    bool is_signed = false;
  };

  std::shared_ptr<const compiler::Footprint> footprint_;
  std::vector<std::uint32_t> watched_;
  std::vector<Addition> additions_;
  mutable compiler::BoundsCache cache_;
};

/// The buffer that one of a kernel's accesses is to, or null for an array or for local memory.
const job::BufferArgument* buffer_accessed(const job::BoundKernel& kernel,
                                           const compiler::MemoryAccess& access);

bool is_signed_sum(const job::Buffer& total);

/// Whether the kernel may change the buffer that is its argument of that index.
bool may_write(const job::BoundKernel& kernel, std::size_t argument);

}  // namespace clyoke::exec
