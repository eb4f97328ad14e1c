#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "run/stream/worker.h"

namespace clyoke::run {

/// How large a worker's chunks may be just now: its capacity, less what other runs take from it.
/// Sizes are in the source's unit.
class Allowance {
 public:
  /// By how much each of that many `runs` at once divides its memory, to bound the sum.
  static std::uint64_t memory_divisor(std::size_t runs);

  std::uint64_t largest(const Capacity& capacity, std::size_t runs) const;

  /// Keeps later chunks short enough for other runs to get their turns.
  void note_result(const Chunk& chunk);

 private:
  std::optional<double> turn_size_;
};

}  // namespace clyoke::run
