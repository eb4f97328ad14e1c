#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "run/stream/worker.h"

namespace clyoke::run {

/// How large a worker's chunks may be just now: its capacity, less what other runs and a driver
/// that is short of memory take from it. Sizes are in the source's unit.
class Allowance {
 public:
  /// By how much each of that many `runs` at once divides its memory, to bound the sum.
  static std::uint64_t memory_divisor(std::size_t runs);

  std::uint64_t largest(const Capacity& capacity, std::size_t runs) const;
  /// The most that the device may be able to hold.
  std::optional<std::uint64_t> memory_limit() const { return memory_limit_; }

  /// Keeps later chunks short enough for other runs to get their turns.
  void note_result(const Chunk& chunk);
  /// The driver has refused the memory for a chunk of that size.
  void note_refusal(std::uint64_t size);

 private:
  std::optional<double> turn_size_;
  std::optional<std::uint64_t> memory_limit_;
};

}  // namespace clyoke::run
