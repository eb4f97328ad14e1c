#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "job/binding.h"

namespace clyoke::job {

inline constexpr std::size_t widest_nvidia_group = 1024;

struct LaunchRange {
  unsigned dimensions = 1;
  std::array<std::size_t, 3> global{1, 1, 1};
  /// Empty leaves the choice to the driver.
  std::optional<std::array<std::size_t, 3>> local;

  /// It is part of a larger range, which the kernel must be rewritten to see.
  struct Slice {
    unsigned dimension = 0;
    std::uint64_t first_id = 0;
    std::uint64_t whole_size = 0;
  };
  std::optional<Slice> slice;
  /// Set if `local` does not divide a range that cannot be rounded up. It then runs as two slices,
  /// and this is the work-group of the second, which has the work-items that are left over.
  std::optional<std::size_t> remainder_group;

  std::uint64_t items() const { return global[0] * global[1] * global[2]; }
};

/// The two slices of a range that has a `remainder_group`.
std::array<LaunchRange, 2> split_off_remainder(const LaunchRange& range);

/// Makes `size`, a power of two, the work-group size of kernels that fix none, in those launches
/// under `scope` that it suits and that have at least `fewest_items`. `--local` still comes first.
void prefer_group(Scope& scope, std::uint64_t size, std::uint64_t fewest_items);

/// The work-group that the kernel's source or the job file gives.
std::optional<std::array<std::size_t, 3>> fixed_group(const BoundKernel& kernel,
                                                      const Scope& scope);

/// Whether it has the same work-group on every device.
bool fixes_group(const BoundKernel& kernel);

/// The local memory that a work-group takes.
std::uint64_t local_bytes(const BoundKernel& kernel, const Scope& scope);

/// The range of one launch, or nothing if its `if` is false or its range empty. `user_local` is
/// `--local`. Throws ErrorKind::job if a fixed work-group does not divide an exact range, or
/// takes more local memory than there is, and ErrorKind::device if it is larger than this device
/// allows.
std::optional<LaunchRange> launch_range(const BoundKernel& kernel, const Scope& scope,
                                        const Target& target,
                                        std::optional<std::size_t> user_local);

/// The number that chunks should be multiples of, so that a kernel which runs on exactly `count`
/// work-items gets whole work-groups. It is 1 for any other kernel.
std::uint64_t chunk_multiple(const BoundKernel& kernel, const Scope& scope, const Target& target,
                             std::optional<std::size_t> user_local);

}  // namespace clyoke::job
