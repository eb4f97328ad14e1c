#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/footprint.h"

namespace clyoke::compiler {

/// No launch has more work-items.
inline constexpr std::uint64_t any_id_end = std::uint64_t{1} << 49;

/// One launch as its kernel sees it, or all the launches that agree with what is stated.
struct LaunchValues {
  struct Dimension {
    /// The ids that run.
    std::uint64_t begin = 0;
    std::uint64_t end = 1;
    /// Empty stands for any size.
    std::optional<std::uint64_t> global_size = 1;
    std::optional<std::uint64_t> local_size = 1;

    bool operator==(const Dimension&) const = default;
  };
  std::array<Dimension, 3> dimensions;
  /// The bytes of each argument. Empty for a pointer, and for one that may have any value.
  std::vector<std::vector<std::byte>> arguments;

  /// An integer argument that is `first` plus `stride` times a number below `count`.
  struct Progression {
    std::uint32_t argument = 0;
    std::uint64_t first = 0;
    std::uint64_t stride = 1;
    std::uint64_t count = 1;

    bool operator==(const Progression&) const = default;
  };
  std::vector<Progression> progressions;

  /// Saturates.
  std::uint64_t times_work_items(std::uint64_t each) const;
  bool operator==(const LaunchValues&) const = default;
};

/// What one access can do in a launch. It is never too little, and often too much.
struct AccessBounds {
  /// The bytes that it may touch. They are equal if it never happens.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// For an atomic addition: the most that one work-item can add, or UINT64_MAX if that is unknown
  /// or it may subtract.
  std::uint64_t most_added = 0;
  /// The most that one can add or subtract, or UINT64_MAX if that is unknown.
  std::uint64_t most_moved = 0;

  bool operator==(const AccessBounds&) const = default;
  bool happens() const { return begin != end; }
  bool is_within(std::int64_t first, std::int64_t last) const {
    return !happens() || (first <= begin && end <= last);
  }
};

/// The bounds of each of the footprint's accesses, with integer overflow taken into account.
std::vector<AccessBounds> bounds_of(const Footprint& footprint, const LaunchValues& launch);

enum class Guards : std::uint8_t {
  all,
  /// Only those before the first that involves a loop or the data, which is far quicker.
  simple,
};

/// Replaces the bounds of just those `accesses`.
void refine_bounds(const Footprint& footprint, const LaunchValues& launch,
                   std::span<const std::uint32_t> accesses, Guards guards,
                   std::vector<AccessBounds>& bounds);

}  // namespace clyoke::compiler
