#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/bounds.h"
#include "job/cutting/kernel_plan.h"
#include "job/cutting/lengths.h"
#include "job/shapes.h"

// A job that is written for chunks may still assume something of their size. These trials find the
// two usual assumptions: a range that covers only so many records, and work-items that each take
// several.
namespace clyoke::job {
namespace {

struct Coverage {
  /// The end of what is touched, in records.
  Wide records = 0;
  Wide work_items = 0;
};

compiler::LaunchValues trial_launch(const BoundKernel& kernel, const Scope& scope) {
  compiler::LaunchValues values;
  const KernelSpec& entry = *kernel.spec;
  for (std::size_t i = 0; i < entry.global.size(); ++i) {
    const std::uint64_t size = entry.global[i].size(scope);
    const auto group =
        i < entry.local.size() ? std::optional(entry.local[i].size(scope)) : std::nullopt;
    values.dimensions.at(i) = {0, size, size, group == 0U ? std::nullopt : group};
  }
  for (const Argument& argument : kernel.arguments)
    values.arguments.push_back(known_bytes(argument, scope));
  return values;
}

/// By input or output, for a chunk of `count` records. Nothing if the job cannot be tried so.
std::optional<std::map<std::size_t, Coverage>> coverage(const Plan& plan,
                                                        const std::vector<BoundKernel>& kernels,
                                                        const Scope& device,
                                                        std::uint64_t count) try {
  Scope scope(&device);
  set_length(plan, count, scope);
  name_known_shapes(plan, scope);
  std::map<std::size_t, Coverage> covered;
  for (const BoundKernel& kernel : kernels) {
    if (!kernel.signature.footprint) return std::nullopt;
    const compiler::Footprint& footprint = *kernel.signature.footprint;
    const compiler::LaunchValues launch = trial_launch(kernel, scope);
    const auto bounds = compiler::bounds_of(footprint, launch);
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      const auto target = target_of(kernel, footprint.accesses[i]);
      if (!target || !plan.buffers[target->buffer].is_cut() || !bounds[i].happens()) continue;
      const auto row = row_bytes(plan, *target, scope);
      if (!row) continue;
      const Halo halo = halo_of(plan.buffers[target->buffer], scope);
      Coverage& known = covered[target->buffer];
      known.records = std::max(known.records,
                               compiler::ceil_div(bounds[i].end, *row) - halo.before - halo.after);
      known.work_items = std::max<Wide>(known.work_items, launch.dimensions[0].end);
    }
  }
  return covered;
} catch (const Error&) {
  return std::nullopt;
}

std::uint64_t most_covered(const Plan& plan, const std::vector<BoundKernel>& kernels,
                           const Scope& scope) {
  const auto has_fixed_range = [&](const BoundKernel& kernel) {
    return std::ranges::none_of(kernel.spec->global,
                                [&](auto& it) { return follows_length(plan, it); });
  };
  constexpr std::uint64_t long_chunk = std::uint64_t{1} << 28;
  std::uint64_t most = UINT64_MAX;
  if (std::ranges::none_of(kernels, has_fixed_range)) return most;
  const auto covered = coverage(plan, kernels, scope, long_chunk);
  if (!covered) return most;
  for (const auto& [buffer, reach] : *covered) {
    // A kernel that looks at the first record alone does not mean chunks of one.
    if (reach.records > 1 && reach.records >= reach.work_items && reach.records < long_chunk / 2) {
      most = std::min(most, static_cast<std::uint64_t>(reach.records));
    }
  }
  return most;
}

std::uint64_t records_taken_together(const Plan& plan, const std::vector<BoundKernel>& kernels,
                                     const Scope& scope) {
  constexpr Wide largest = Wide{1} << 22;
  std::uint64_t multiple = 1;
  const auto for_one = coverage(plan, kernels, scope, 1);
  if (!for_one) return multiple;
  for (const auto& [buffer, reach] : *for_one) {
    if (reach.records <= 1 || reach.records > largest) continue;
    const auto taken = static_cast<std::uint64_t>(reach.records);
    const auto for_some = coverage(plan, kernels, scope, 3 * taken);
    if (for_some && for_some->contains(buffer) &&
        for_some->at(buffer).records == 3 * reach.records) {
      multiple = std::lcm(multiple, taken);
    }
  }
  return multiple;
}

}  // namespace

Cut limit_chunks(const Plan& plan, const std::vector<BoundKernel>& kernels, const Scope& scope) {
  Cut cut{.multiple = records_taken_together(plan, kernels, scope),
          .most_records = most_covered(plan, kernels, scope)};
  cut.needs_first = names_first(plan, kernels);
  return cut;
}

}  // namespace clyoke::job
