#include "exec/stream/time_slice.h"

#include <algorithm>

namespace clyoke::exec {
namespace {

/// A kernel cannot be interrupted, so this is about how long one run keeps the others waiting.
constexpr double shared_chunk_seconds = 0.01;
/// A run that arrives must not find the device taken for long.
constexpr double lone_chunk_seconds = 0.015;
/// What earlier chunks still count for after each new one.
constexpr double memory_of_chunks = 0.875;

}  // namespace

std::uint64_t TimeSlice::memory_divisor(std::size_t runs) {
  return std::max<std::uint64_t>(runs / 2, 1);
}

std::uint64_t TimeSlice::largest(const Capacity& capacity, std::size_t runs) const {
  std::uint64_t size = capacity.largest / memory_divisor(runs);
  if (units_ > 0) {
    // A shorter turn is not worth leaving part of the device idle.
    const double filling = 2 * static_cast<double>(capacity.traits.first_size);
    size = static_cast<std::uint64_t>(
        std::min(static_cast<double>(size), std::max(turn_size(), filling)));
  }
  return std::max<std::uint64_t>(size, 1);
}

void TimeSlice::note_result(const Chunk& chunk) {
  units_ = memory_of_chunks * units_ + static_cast<double>(chunk.range.size());
  seconds_ = memory_of_chunks * seconds_ + chunk.device_seconds;
  is_shared_ = chunk.was_shared;
}

double TimeSlice::turn_size() const {
  return units_ / std::max(seconds_, 1e-5) *
         (is_shared_ ? shared_chunk_seconds : lone_chunk_seconds);
}

}  // namespace clyoke::exec
