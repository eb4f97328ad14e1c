#include "schedule/budget.h"

#include <algorithm>

namespace clyoke::schedule {
namespace {

/// A kernel cannot be interrupted, so this is about how long one run keeps the others waiting.
constexpr double shared_chunk_seconds = 0.01;
/// A run that arrives must not find the device taken for long.
constexpr double lone_chunk_seconds = 0.015;
/// What earlier chunks still count for after each new one.
constexpr double memory_of_chunks = 0.875;

}  // namespace

void TimeSlice::observe(Size size, Time seconds, bool is_shared) {
  units_ = memory_of_chunks * units_ + static_cast<double>(size);
  seconds_ = memory_of_chunks * seconds_ + seconds;
  is_shared_ = is_shared;
}

Size TimeSlice::limit(Size size, const WorkerTraits& traits) const {
  if (units_ == 0) return size;
  // A shorter turn is not worth leaving part of the device idle.
  const double filling = 2 * static_cast<double>(traits.first_size);
  return static_cast<Size>(std::min(static_cast<double>(size), std::max(turn_size(), filling)));
}

double TimeSlice::turn_size() const {
  return units_ / std::max(seconds_, 1e-5) *
         (is_shared_ ? shared_chunk_seconds : lone_chunk_seconds);
}

Bounds Budget::bounds(const Supply& supply, const WorkerLimits& limits, std::size_t workers,
                      std::optional<Size> fixed_size) const {
  const auto& [capacity, time_slice, backoff] = limits;
  const auto in_units = [&limits](std::uint64_t memory) {
    return static_cast<Size>(static_cast<double>(memory) / limits.capacity.bytes_per_unit);
  };
  // Runs that go on at once each take a part of the usual memory, to bound the sum.
  const std::uint64_t divisor = std::max<std::uint64_t>(supply.runs / 2, 1);
  Size largest = std::max<Size>(time_slice.limit(capacity.largest / divisor, capacity.traits), 1);
  largest = std::min(largest, backoff.limit().value_or(largest));
  const double fixed_units =
      static_cast<double>(fixed_size.value_or(0)) * capacity.units_per_record;
  const Size chunk = fixed_size ? static_cast<Size>(std::min(fixed_units, 0x1p52)) : largest;

  Size window = in_units((bytes + bytes_per_worker * workers) / divisor);
  if (grows_with_chunks) window = std::max(window, (workers + 1) * chunk);
  const Size room = window - std::min(window, in_units(supply.held_bytes));
  return {supply, fixed_size.value_or(largest), window,
          supply.blocks_commits ? std::max(room, chunk) : room, time_slice.shared_size()};
}

}  // namespace clyoke::schedule
