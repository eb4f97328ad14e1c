#include "schedule/budget.h"

#include <algorithm>

namespace clyoke::schedule {
namespace {

/// A kernel cannot be interrupted, so this is about how long one run keeps the others waiting.
constexpr Time shared_slice = 0.01;
/// A run that arrives must not find the device taken for long.
constexpr Time lone_slice = 0.015;
/// What earlier chunks still count for after each new one.
constexpr double decay = 0.875;

/// Enough to quarter any chunk down to one record.
constexpr unsigned most_cuts = 16;
constexpr Time pause_per_cut = 0.002;
/// A try that fails costs a pause, so this keeps that cost to a few percent.
constexpr Time calm_before_growth = 0.25;
constexpr Size beyond_any_chunk = Size{1} << 48;

}  // namespace

void TimeSlice::observe(Size size, Time seconds, bool is_shared) {
  units_ = decay * units_ + static_cast<double>(size);
  seconds_ = decay * seconds_ + seconds;
  is_shared_ = is_shared;
}

Size TimeSlice::limit(Size size, const WorkerTraits& traits) const {
  if (units_ == 0) return size;
  // A shorter slice is not worth leaving part of the device idle.
  const double filling = 2 * static_cast<double>(traits.first_size);
  return static_cast<Size>(std::min(static_cast<double>(size), std::max(slice_size(), filling)));
}

double TimeSlice::slice_size() const {
  return units_ / std::max(seconds_, 1e-5) * (is_shared_ ? shared_slice : lone_slice);
}

bool OomBackoff::is_hopeless() const {
  return cuts_ > most_cuts;
}

void OomBackoff::refused(Size largest_held) {
  // Chunks from before the pause say nothing about the new limit.
  if (is_paused_) return;
  limit_ = std::max<Size>(std::min(largest_held, limit_.value_or(largest_held)) / 4, 1);
  ++cuts_;
  is_paused_ = true;
  idle_since_ = never;
  tried_since_ = never;
}

void OomBackoff::finished(Time dispatched, Time now) {
  if (!limit_ || dispatched < tried_since_ + calm_before_growth) return;
  limit_ = std::min(2 * *limit_, beyond_any_chunk);
  cuts_ = 0;
  tried_since_ = now;
}

void OomBackoff::idle(Time now) {
  idle_since_ = std::min(idle_since_, now);
  if (!is_paused_ || now < idle_since_ + pause_per_cut * cuts_) return;
  is_paused_ = false;
  tried_since_ = now;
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
