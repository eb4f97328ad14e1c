#include "compiler/bounds.h"

#include <algorithm>

#include "compiler/evaluate/evaluator.h"

namespace clyoke::compiler {
namespace {

std::int64_t clamped(Wide value) {
  return static_cast<std::int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

std::uint64_t most_added(const Footprint& footprint, const MemoryAccess& access,
                         const LaunchValues& launch, Evaluator& evaluator) {
  const auto addend =
      access.addend ? evaluator.evaluate(*access.addend, access.guard) : std::nullopt;
  if (!addend || addend->facts.lowest(addend->form) < 0) return UINT64_MAX;
  Wide sum = addend->facts.highest(addend->form);
  for (const LaunchValues::Dimension& ids : launch.dimensions) {
    sum = saturated_product(sum, ids.end - ids.begin);
  }
  for (auto loop = access.loop; loop; loop = footprint.loops[*loop].parent) {
    sum = saturated_product(sum, evaluator.most_repeats(*loop) + 1);
  }
  return static_cast<std::uint64_t>(std::min<Wide>(sum, UINT64_MAX));
}

}  // namespace

std::vector<AccessBounds> bounds_of(const Footprint& footprint, const LaunchValues& launch) {
  Evaluator evaluator(footprint, SymbolicLaunch(launch));
  std::vector<AccessBounds> all;
  for (const MemoryAccess& access : footprint.accesses) {
    AccessBounds& bounds = all.emplace_back();
    const auto offset = evaluator.evaluate(access.offset, access.guard);
    if (!offset) continue;
    const Interval range = offset->facts.range(offset->form);
    if (range.low > range.high) continue;
    bounds = {std::min(clamped(range.low), INT64_MAX - 1), clamped(range.high + access.bytes)};
    if (access.kind == AccessKind::add) {
      bounds.most_added = most_added(footprint, access, launch, evaluator);
    }
  }
  return all;
}

}  // namespace clyoke::compiler
