#pragma once

#include <cstddef>
#include <cstdint>

#include "exec/stream/worker.h"

namespace clyoke::exec {

/// How large a worker's chunks may be just now: its capacity, less what other runs take from it.
/// Sizes are in the source's unit.
class TimeSlice {
 public:
  /// By how much each of that many `runs` at once divides its memory, to bound the sum.
  static std::uint64_t memory_divisor(std::size_t runs);

  std::uint64_t largest(const Capacity& capacity, std::size_t runs) const;
  /// The longest chunk that is fair to other runs, if any are on the device, or else 0.
  double shared_size() const { return is_shared_ ? turn_size() : 0; }

  /// Keeps later chunks short enough for other runs to get their turns.
  void note_result(const Chunk& chunk);

 private:
  double turn_size() const;

  // Sums over the latest chunks. No single one tells the rate: of chunks that ran side by side,
  // the first to end is charged for all.
  double units_ = 0;
  double seconds_ = 0;
  bool is_shared_ = false;
};

}  // namespace clyoke::exec
