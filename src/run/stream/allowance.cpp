#include "run/stream/allowance.h"

#include <algorithm>
#include <cmath>

namespace clyoke::run {
namespace {

/// A kernel cannot be interrupted, so this is about how long one run keeps the others waiting.
constexpr double shared_chunk_seconds = 0.01;
/// A run that arrives must not find the device taken for long.
constexpr double lone_chunk_seconds = 0.015;

}  // namespace

std::uint64_t Allowance::memory_divisor(std::size_t runs) {
  return std::max<std::uint64_t>(runs / 2, 1);
}

std::uint64_t Allowance::largest(const Capacity& capacity, std::size_t runs) const {
  std::uint64_t size = capacity.largest / memory_divisor(runs);
  if (turn_size_) {
    // A shorter turn is not worth leaving part of the device idle.
    const double filling = 2 * static_cast<double>(capacity.traits.first_size);
    size = static_cast<std::uint64_t>(
        std::min(static_cast<double>(size), std::max(*turn_size_, filling)));
  }
  return std::max<std::uint64_t>(size, 1);
}

void Allowance::note_result(const Chunk& chunk) {
  const double fitting = static_cast<double>(chunk.range.size()) *
                         (chunk.was_shared ? shared_chunk_seconds : lone_chunk_seconds) /
                         std::max(chunk.device_seconds, 1e-5);
  // The mean of logarithms, since one chunk that was timed too short must not count for much.
  turn_size_ = std::sqrt(fitting * turn_size_.value_or(fitting));
}

}  // namespace clyoke::run
