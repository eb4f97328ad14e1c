#include <algorithm>
#include <utility>

#include "compiler/evaluate/evaluator.h"

// How often a loop repeats. A value that changes by a fixed step is a formula of the loop's
// counter, so a count at which the guard for repeating cannot hold is a bound. Nothing is assumed
// about overflow, since the formulas wrap as the kernel's values do.
namespace clyoke::compiler {
namespace {

/// No device gets this far.
constexpr Wide endless = power_of_two(63);

bool is_inside(const Footprint& footprint, std::optional<std::uint32_t> loop, std::uint32_t outer) {
  while (loop && *loop != outer) loop = footprint.loops[*loop].parent;
  return loop.has_value();
}

}  // namespace

LinearForm Evaluator::counter(Place& place, std::uint32_t loop) {
  const NodeId node = footprint_.loops[loop].counter;
  // An inner loop's bound waits for the outer's.
  if (place.trial_loop && is_inside(footprint_, loop, *place.trial_loop)) {
    return place.values[node] = place.facts.add_symbol({{0, endless}});
  }
  if (!leaves_[node]) leaves_[node] = arithmetic(place).opaque({0, most_repeats(loop)}, 0);
  return *leaves_[node];
}

Wide Evaluator::most_repeats(std::uint32_t loop) {
  if (!most_repeats_[loop]) {
    most_repeats_[loop] = endless;
    const Trial interrupted = trial_;
    most_repeats_[loop] = bound_repeats(loop);
    trial_ = interrupted;
  }
  return *most_repeats_[loop];
}

/// Returns one of `counts` at which the loop cannot repeat, if it finds one.
std::optional<Wide> Evaluator::try_repeats(std::uint32_t loop, const Interval& counts) {
  const Loop& shape = footprint_.loops[loop];
  Place place = place_of(shape.entry).inner();
  place.trial_loop = loop;
  trial_ = {arithmetic(place).opaque(counts, 0)};
  place.values[shape.counter] = trial_.counter;
  assume_guard(place, shape.repeat, shape.entry);
  if (place.facts.is_impossible()) return counts.low;
  const Wide stop = std::min(place.facts.highest(trial_.counter) + 1, trial_.stop);
  return stop <= counts.high ? std::optional(stop) : std::nullopt;
}

Wide Evaluator::bound_repeats(std::uint32_t loop) {
  if (try_repeats(loop, {0, 0})) return 0;
  // This is a grid-stride loop with a work-item for each index, whose product would not be linear.
  if (footprint_.loops[loop].ends_with_test && try_repeats(loop, {1, 1})) return 0;
  // Too wide a trial lets the formulas wrap, which hides the bound.
  for (const unsigned bits : {2, 6, 12, 20, 26, 30, 31, 32, 48}) {
    if (const auto found = try_repeats(loop, {0, power_of_two(bits) - 1})) return *found;
  }
  if (!footprint_.loops[loop].has_shifts) return endless;
  for (const Wide count : {4, 8, 12, 16, 24, 30, 33, 65}) {
    if (try_repeats(loop, {count, count})) return count;
  }
  return endless;
}

}  // namespace clyoke::compiler
