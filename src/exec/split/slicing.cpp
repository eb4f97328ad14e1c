#include "exec/split/slicing.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/structure.h"

namespace clyoke::exec::split {
namespace {

/// Bounds the tree that a question may have to evaluate.
constexpr std::uint64_t most_units = 16'384;
constexpr std::uint64_t widest_plain_group = 256;

bool is_step(const job::Argument& argument) {
  const auto* value = std::get_if<job::ValueArgument>(&argument);
  return value != nullptr && value->fields.size() == 1 && value->reads("step") &&
         value->fields[0].value.is_name() && !is_float(value->fields[0].type) &&
         value->size == size_of(value->fields[0].type);
}

void check_sliceable(const job::BoundKernel& kernel, const LaunchFacts& facts) {
  const auto refuse = [&](const char* cause) {
    throw Unsplittable(
        fmt::format("{}: kernel '{}' {}", kernel.spec->origin, kernel.signature.name, cause));
  };
  const auto& footprint = kernel.signature.footprint;
  if (!footprint) throw Unsplittable(kernel.signature.obstacle);
  if (!footprint->prints.empty()) refuse("calls printf, and would print some lines twice");
  if (!facts.range) refuse("has a range that changes with the step");
  if (!facts.range->local && compiler::Queries(*footprint).sees_group())
    refuse("looks at its work-group, and 'local' does not give one");
}

bool are_same(const std::vector<Range>& one, const std::vector<Range>& other) {
  return std::ranges::equal(one, other,
                            [](Range a, Range b) { return a.begin == b.begin && a.end == b.end; });
}

}  // namespace

SlicedLaunch::SlicedLaunch(const ReadyKernel& kernel, const LaunchFacts& facts, std::uint64_t steps)
    : name_(kernel.bound().signature.name),
      footprint_(kernel.bound().signature.footprint),
      values_(values_of(facts)),
      steps_(steps) {
  const job::BoundKernel& bound = kernel.bound();
  check_sliceable(bound, facts);
  const job::LaunchRange& range = slicing_.whole = facts.range.value();
  const auto [x, y, z] = range.local.value_or(std::array<std::size_t, 3>{1, 1, 1});
  keeps_groups_ = kernel.sees_group() || bound.signature.required_local[0] != 0 ||
                  x * y * z > widest_plain_group;
  for (std::uint32_t i = 0; i < bound.arguments.size(); ++i) {
    if (facts.values[i].empty() && is_step(bound.arguments[i])) step_arguments_.push_back(i);
  }
  for (std::uint32_t i = 0; i < footprint_->accesses.size(); ++i) {
    const compiler::MemoryAccess& it = footprint_->accesses[i];
    const job::BufferArgument* argument = buffer_accessed(bound, it);
    if (argument == nullptr) continue;
    if (it.uses_result && it.swap_loop == compiler::SwapLoop::none) {
      throw Unsplittable(fmt::format("{}: kernel '{}' uses the result of an atomic on '{}'",
                                     it.place.text(), name_, footprint_->objects[it.object].name));
    }
    indices_.push_back(i);
    accesses_.push_back({argument->target, facts.window_of(footprint_->objects[it.object]).size,
                         it.kind != compiler::AccessKind::write,
                         it.kind != compiler::AccessKind::read});
  }

  for (unsigned other = 1; other < range.dimensions; ++other) {
    if (spread_of(other) <= spread_of(slicing_.dimension)) slicing_.dimension = other;
  }
  const unsigned dimension = slicing_.dimension;
  const auto add_reach = [&](std::optional<bool> is_odd) {
    reaches_.push_back(std::make_shared<Reach>(accesses_, range.global[dimension],
                                               unit_of(dimension), evaluator(dimension, is_odd)));
  };
  // Away from the start, where special cases loosen the bounds, and from the middle, which stays
  // where it is if odd steps run backwards.
  const std::uint64_t unit = unit_of(dimension);
  const std::uint64_t begin = range.global[dimension] * 3 / 4 / unit * unit;
  const Range sample{begin, std::min<std::uint64_t>(begin + unit, range.global[dimension])};
  if (step_arguments_.empty() ||
      are_same(evaluator(dimension, std::nullopt)(sample), evaluator(dimension, false)(sample))) {
    add_reach(std::nullopt);
  } else {
    add_reach(false);
    add_reach(true);
  }
}

Reach::Evaluate SlicedLaunch::evaluator(unsigned dimension, std::optional<bool> is_odd) const {
  compiler::LaunchValues launch = values_;
  for (const std::uint32_t argument : step_arguments_) {
    if (is_odd) launch.progressions.push_back({argument, *is_odd ? 1U : 0U, 2, steps_ / 2 + 1});
  }
  return [footprint = footprint_, indices = indices_, accesses = accesses_, launch,
          dimension](Range ids) mutable {
    launch.dimensions[dimension].begin = ids.begin;
    launch.dimensions[dimension].end = ids.end;
    std::vector<compiler::AccessBounds> bounds(footprint->accesses.size());
    compiler::refine_bounds(*footprint, launch, indices, compiler::Guards::all, bounds);
    std::vector<Range> bytes;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      // Beyond its buffer an access is stopped by a check, as it is in one launch.
      const auto inside = [&](std::int64_t offset) {
        return std::min<std::uint64_t>(std::max<std::int64_t>(offset, 0), accesses[i].buffer_bytes);
      };
      bytes.push_back({inside(bounds[indices[i]].begin), inside(bounds[indices[i]].end)});
    }
    return bytes;
  };
}

std::uint64_t SlicedLaunch::unit_of(unsigned dimension) const {
  const job::LaunchRange& range = slicing_.whole;
  std::uint64_t unit = 1;
  if (range.local && (keeps_groups_ || range.dimensions == 1)) unit = (*range.local)[dimension];
  // The driver chooses a work-group that divides the slice.
  if (!range.local && range.dimensions == 1 && range.global[0] >= 16 * widest_plain_group)
    unit = widest_plain_group;
  while (range.global[dimension] / unit > most_units) unit *= 2;
  return unit;
}

/// The bytes that an eighth of the ids in that dimension touch.
double SlicedLaunch::spread_of(unsigned dimension) const {
  const std::uint64_t ids = slicing_.whole.global[dimension];
  const std::uint64_t unit = unit_of(dimension);
  const std::uint64_t begin = ids / 2 / unit * unit;
  const Range some{begin, std::min(begin + std::max(ids / 8, unit), ids)};
  double sum = 0;
  for (const Range& bytes : evaluator(dimension, false)(some))
    sum += static_cast<double>(bytes.size());
  return sum;
}

void SlicedLaunch::refuse_wide(std::size_t index) const {
  const compiler::MemoryAccess& it = access(index);
  throw Unsplittable(fmt::format("{}: kernel '{}' may {} anywhere in '{}'", it.place.text(), name_,
                                 accesses_[index].writes ? "write" : "read",
                                 footprint_->objects[it.object].name));
}

}  // namespace clyoke::exec::split
