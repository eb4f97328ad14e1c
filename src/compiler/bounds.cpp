#include "compiler/bounds.h"

#include <algorithm>

#include "compiler/evaluate/evaluator.h"

namespace clyoke::compiler {
namespace {

std::int64_t clamped(Wide value) {
  return static_cast<std::int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

void bound_addition(const Footprint& footprint, const MemoryAccess& access,
                    const LaunchValues& launch, Evaluator& evaluator, AccessBounds& bounds) {
  bounds.most_added = bounds.most_moved = UINT64_MAX;
  const auto addend =
      access.addend ? evaluator.evaluate(*access.addend, access.guard) : std::nullopt;
  if (!addend) return;
  const Wide lowest = addend->facts.lowest(addend->form);
  Wide sum = std::max(addend->facts.highest(addend->form), -lowest);
  for (const LaunchValues::Dimension& ids : launch.dimensions) {
    sum = saturated_product(sum, ids.end - ids.begin);
  }
  for (auto loop = access.loop; loop; loop = footprint.loops[*loop].parent) {
    sum = saturated_product(sum, evaluator.most_repeats(*loop) + 1);
  }
  bounds.most_moved = static_cast<std::uint64_t>(std::min<Wide>(sum, UINT64_MAX));
  if (lowest >= 0) bounds.most_added = bounds.most_moved;
}

}  // namespace

std::vector<AccessBounds> bounds_of(const Footprint& footprint, const LaunchValues& launch) {
  Evaluator evaluator(footprint, SymbolicLaunch(launch));
  std::vector<AccessBounds> all;
  for (const MemoryAccess& access : footprint.accesses) {
    AccessBounds& bounds = all.emplace_back();
    const auto offset = evaluator.evaluate(access.offset, access.guard);
    if (!offset) continue;
    const Interval range = offset->facts.tight_range(offset->form);
    if (range.low > range.high) continue;
    bounds = {std::min(clamped(range.low), INT64_MAX - 1), clamped(range.high + access.bytes)};
    if (access.kind == AccessKind::add)
      bound_addition(footprint, access, launch, evaluator, bounds);
  }
  return all;
}

}  // namespace clyoke::compiler
