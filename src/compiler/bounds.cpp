#include "compiler/bounds.h"

#include <algorithm>
#include <numeric>

#include "compiler/evaluate/evaluator.h"

namespace clyoke::compiler {
namespace {

std::int64_t clamped(Wide value) {
  return static_cast<std::int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

void bound_addition(const Footprint& footprint, const MemoryAccess& access, GuardId guard,
                    Evaluator& evaluator, AccessBounds& bounds) {
  bounds.most_added = bounds.most_moved = UINT64_MAX;
  const auto addend = access.addend ? evaluator.evaluate(*access.addend, guard) : std::nullopt;
  if (!addend) return;
  const Wide lowest = addend->facts.lowest(addend->form);
  Wide sum = std::max(addend->facts.highest(addend->form), -lowest);
  for (auto loop = access.loop; loop; loop = footprint.loops[*loop].parent) {
    sum = saturated_product(sum, evaluator.most_repeats(*loop) + 1);
  }
  bounds.most_moved = static_cast<std::uint64_t>(std::min<Wide>(sum, UINT64_MAX));
  if (lowest >= 0) bounds.most_added = bounds.most_moved;
}

AccessBounds bound_access(const Footprint& footprint, const MemoryAccess& access, GuardId guard,
                          Evaluator& evaluator) {
  const auto offset = evaluator.evaluate(access.offset, guard);
  if (!offset) return {};
  const Interval range = offset->facts.tight_range(offset->form);
  if (range.low > range.high) return {};
  AccessBounds bounds{std::min(clamped(range.low), INT64_MAX - 1),
                      clamped(range.high + access.bytes)};
  if (access.kind == AccessKind::add) bound_addition(footprint, access, guard, evaluator, bounds);
  return bounds;
}

/// For each guard, the longest start of its chain that `Guards::simple` allows.
std::vector<GuardId> simple_guards(const Footprint& footprint) {
  std::vector<bool> is_simple;
  for (const Node& node : footprint.nodes) {
    const bool varies = node.op == Op::iteration || node.op == Op::loaded || node.op == Op::unknown;
    is_simple.push_back(!varies && std::ranges::all_of(node.operands, [&](NodeId id) -> bool {
      return is_simple[id];
    }));
  }
  std::vector<GuardId> starts(footprint.guards.size(), always);
  for (GuardId id = 1; id < starts.size(); ++id) {
    const Guard& guard = footprint.guards[id];
    const bool is_kept = starts[guard.parent] == guard.parent && is_simple[guard.condition];
    starts[id] = is_kept ? id : starts[guard.parent];
  }
  return starts;
}

}  // namespace

std::uint64_t LaunchValues::times_work_items(std::uint64_t each) const {
  Wide sum = each;
  for (const Dimension& ids : dimensions) sum = saturated_product(sum, ids.end - ids.begin);
  return static_cast<std::uint64_t>(std::min<Wide>(sum, UINT64_MAX));
}

std::vector<AccessBounds> bounds_of(const Footprint& footprint, const LaunchValues& launch) {
  std::vector<std::uint32_t> accesses(footprint.accesses.size());
  std::iota(accesses.begin(), accesses.end(), 0);
  std::vector<AccessBounds> bounds(accesses.size());
  refine_bounds(footprint, launch, accesses, Guards::all, bounds);
  return bounds;
}

void refine_bounds(const Footprint& footprint, const LaunchValues& launch,
                   std::span<const std::uint32_t> accesses, Guards guards,
                   std::vector<AccessBounds>& bounds) {
  if (accesses.empty()) return;
  Evaluator evaluator(footprint, SymbolicLaunch(launch));
  const auto shorter = guards == Guards::simple ? simple_guards(footprint) : std::vector<GuardId>();
  for (const std::uint32_t index : accesses) {
    const MemoryAccess& access = footprint.accesses[index];
    const GuardId guard = shorter.empty() ? access.guard : shorter[access.guard];
    bounds[index] = bound_access(footprint, access, guard, evaluator);
  }
}

}  // namespace clyoke::compiler
