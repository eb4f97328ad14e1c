#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "clyoke/array.h"

namespace clyoke::io {

/// Copies runs of an array's values, numbered in row-major order, out of or into its own layout.
class Strided {
 public:
  /// Throws ErrorKind::arguments if the view cannot describe an array.
  explicit Strided(const ArrayView& array);

  std::size_t value_size() const { return value_size_; }
  std::uint64_t bytes() const { return values_ * value_size_; }
  /// The values, if they follow each other in row-major order, and else null.
  std::byte* if_contiguous() const;
  /// From the lowest byte that it holds to the highest.
  std::span<const std::byte> reach() const;

  void gather(std::uint64_t first, std::span<std::byte> into) const;
  void scatter(std::uint64_t first, std::span<const std::byte> from) const;

 private:
  struct Axis {
    std::uint64_t size;
    std::int64_t stride;
  };

  /// Calls `visit` with the address and the length of each part of a run along the last axis.
  template <class Visit>
  void for_each_run(std::uint64_t first, std::uint64_t count, Visit visit) const;

  std::byte* data_;
  std::size_t value_size_;
  std::uint64_t values_ = 1;
  /// At least one. Those that continue each other are merged.
  std::vector<Axis> axes_;
};

}  // namespace clyoke::io
