#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/binding.h"

// From the footprints of a stream job's kernels to its `Cut`, and from that to what they see of
// each chunk.
namespace clyoke::job {

/// A job's [[run]] kernels as one device builds them.
struct DeviceKernels {
  std::vector<BoundKernel> kernels;
  /// The plan's, with that device's tuning values.
  const Scope* scope = nullptr;
};

/// The cut that suits all of `devices`, for a plan whose tables are loaded and whose inputs are
/// open. Returns nothing if that depends on the number of `records`, and it is not given.
std::optional<Cut> plan_cut(const Plan& plan, std::span<const DeviceKernels> devices,
                            std::optional<std::uint64_t> records);

/// Sets each kernel's `cut`. Throws ErrorKind::job if the plan's cut does not suit these kernels,
/// as when a tuning value widens what they read.
void fit_to_cut(const Plan& plan, std::vector<BoundKernel>& kernels, const Scope& scope);

/// Whether a chunk's kernels need its `ChunkPlace::first`. Lines must be counted for that.
bool needs_first(const Plan& plan);

/// In records.
struct ChunkPlace {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  /// How many are known to follow. Less than the cut's `lookahead` only if those are all.
  std::uint64_t following = 0;
};

/// Sets `count`, `first`, each X_count and whatever else `launch_range` and the arguments need for
/// that chunk. Returns the record that the kernels take for the input's first. Throws
/// ErrorKind::job if their types cannot count that far.
std::uint64_t enter_chunk(const Plan& plan, const ChunkPlace& place, Scope& scope);

/// For each buffer, words such as "reads i-100 to i+99". The plan may lack files and values.
std::vector<std::string> describe_patterns(const Plan& plan, const DeviceKernels& device);

}  // namespace clyoke::job
