#include "schedule/oom_backoff.h"

#include <algorithm>

namespace clyoke::schedule {
namespace {

/// Enough to quarter any chunk down to one record.
constexpr unsigned most_cuts = 16;
constexpr Time pause_per_cut = 0.002;
/// A try that fails costs a pause, so this keeps that cost to a few percent.
constexpr Time calm_before_growth = 0.25;
constexpr Size beyond_any_chunk = Size{1} << 48;

}  // namespace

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

}  // namespace clyoke::schedule
