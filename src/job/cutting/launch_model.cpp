#include "job/cutting/launch_model.h"

#include <algorithm>
#include <numeric>

#include "job/bare_launch.h"
#include "job/cutting/lengths.h"
#include "job/launch_range.h"
#include "job/shapes.h"

namespace clyoke::job {
namespace {

using compiler::LinearForm;
using compiler::Symbol;

/// The most that rounding adds to a range whose group a device chooses.
constexpr std::uint64_t most_padding = 8191;

}  // namespace

LaunchModel::LaunchModel(const Plan& plan, const BoundKernel& kernel, const Scope& scope)
    : plan_(plan), kernel_(kernel), scope_(scope), queries_(*kernel.signature.footprint) {
  choose_dimension();
  if (has_one_dimension_to_cut_) choose_group();
  for (const Argument& argument : kernel.arguments) {
    const auto* value = std::get_if<ValueArgument>(&argument);
    if (value == nullptr) continue;
    for (const ValueArgument::Field& field : value->fields) {
      if (!follows_length(plan, field.value)) continue;
      needs_exact_length_ = needs_exact_length_ || value->fields.size() > 1 ||
                            is_float(field.type) || !per_record(plan, field.value, scope);
    }
  }
}

void LaunchModel::choose_dimension() {
  const std::vector<Expression>& global = kernel_.spec->global;
  const auto follows = [&](const Expression& size) { return follows_length(plan_, size); };
  const auto is_known = [&](const Expression& size) {
    return follows(size) || size.is_known(scope_);
  };
  has_one_dimension_to_cut_ = std::ranges::count_if(global, follows) <= 1 &&
                              std::ranges::all_of(global, is_known) &&
                              std::ranges::all_of(kernel_.spec->local, is_known);
  const auto growing = std::ranges::find_if(global, follows);
  geometry_.follows_length = growing != global.end();
  if (!geometry_.follows_length) {
    geometry_.dimension =
        std::min(queries_.last_dimension(), static_cast<unsigned>(global.size() - 1));
    return;
  }
  geometry_.dimension = static_cast<unsigned>(growing - global.begin());
  ids_per_record_ = per_record(plan_, *growing, scope_).value_or(0);
  needs_exact_length_ = ids_per_record_ == 0;
}

void LaunchModel::choose_group() {
  const KernelSpec& entry = *kernel_.spec;
  geometry_.group = fixed_group(kernel_, scope_);
  geometry_.is_padded = entry.round_up || (geometry_.dimension == 0 && kernel_.takes_count);
  if (geometry_.group) return;
  geometry_.is_padded = false;
  if (!queries_.sees_group()) return;
  std::size_t size = std::max<std::size_t>(plan_.options.local.value_or(usual_block), 1);
  const bool is_open = follows_length(plan_, entry.global.front());
  if (!is_open && !entry.round_up) size = std::gcd(size, entry.global.front().size(scope_));
  geometry_.group = {size, 1, 1};
  geometry_.is_padded = geometry_.dimension == 0;
}

compiler::LaunchValues LaunchModel::values(const Scope& sized) const {
  compiler::LaunchValues values;
  const KernelSpec& entry = *kernel_.spec;
  for (std::size_t i = 0; i < entry.global.size(); ++i) {
    if (i == geometry_.dimension) continue;
    compiler::LaunchValues::Dimension& ids = values.dimensions.at(i);
    ids.end = entry.global[i].size(sized);
    ids.local_size = geometry_.group ? std::optional(geometry_.group->at(i)) : std::nullopt;
    const bool is_rounded = entry.round_up || (i == 0 && kernel_.takes_count);
    if (ids.local_size)
      ids.end = (ids.end + *ids.local_size - 1) / *ids.local_size * *ids.local_size;
    ids.global_size = ids.end;
    if (!is_rounded || ids.local_size) continue;
    ids.end += most_padding;
    ids.global_size.reset();
  }
  for (const Argument& argument : kernel_.arguments) {
    values.arguments.push_back(known_bytes(argument, sized));
  }
  return values;
}

/// `size` is the range that the job states.
void LaunchModel::place_ids(compiler::SymbolicLaunch& launch, const LinearForm& size,
                            const Granule& granule, const Lengths& lengths) const {
  compiler::Facts& facts = launch.facts;
  const auto up_to = [&](Wide most, compiler::Dependence dependence = 0) {
    return most == 0 ? LinearForm()
                     : facts.add_symbol({{0, most}, dependence, Symbol::Extent::closed});
  };
  compiler::SymbolicLaunch::Dimension& ids = launch.dimensions.at(geometry_.dimension);
  const Wide group = geometry_.group ? geometry_.group->at(geometry_.dimension) : 1;
  ids.local_size = group;
  ids.local_id = up_to(group - 1);
  ids.group_id = launch.position * (granule.ids / group) + up_to(granule.ids / group - 1) -
                 granule.lag / group;
  ids.global_id = ids.group_id * group + ids.local_id;

  LinearForm end = size;
  if (size.terms.empty()) {
    ids.num_groups = compiler::ceil_div(size.constant, group);
    ids.global_size = end = ids.num_groups * group;
  } else {
    // A device may round up a range whose last work-items do nothing.
    const Wide padding = geometry_.group ? group - 1 : most_padding;
    ids.global_size = size + up_to(padding, on_length);
    ids.num_groups = facts.add_symbol({{1, facts.highest(size)}, on_position | on_length});
    if (geometry_.group) end = size + ids.local_id;
  }
  facts.assume(ids.global_id);
  facts.assume(end + (lengths.is_rounded ? most_padding : 0) - 1 - ids.global_id);
}

compiler::SymbolicLaunch LaunchModel::launch(const Granule& granule, const Lengths& lengths) const {
  Scope sized(&scope_);
  if (lengths.is_exact) {
    set_length(plan_, lengths.records, sized);
    name_known_shapes(plan_, sized);
  }
  compiler::SymbolicLaunch launch(values(sized));
  compiler::Facts& facts = launch.facts;
  const Expression& range = kernel_.spec->global[geometry_.dimension];
  const bool is_constant = lengths.is_exact || !geometry_.follows_length;
  const Wide most_ids =
      is_constant ? Wide{range.size(sized)} : Wide{lengths.records} * ids_per_record_;
  const Wide last = (most_ids + most_padding + std::max<Wide>(granule.lag, 0)) / granule.ids + 1;
  launch.position =
      facts.add_symbol({{std::min<Wide>(compiler::floor_div(granule.lag, granule.ids), 0), last},
                        on_position,
                        Symbol::Extent::grows});
  const LinearForm before = launch.position * granule.records;
  facts.assume_within(before, lengths.before);

  LinearForm length = lengths.records;
  if (!lengths.is_exact) {
    const compiler::Interval starts = facts.range(before);
    length = before + facts.add_symbol({{1 - starts.high, lengths.records - starts.low},
                                        on_length,
                                        Symbol::Extent::grows});
    facts.assume_within(length, {1, lengths.records});
    for (std::size_t i = 0; i < kernel_.arguments.size(); ++i) {
      const auto* value = std::get_if<ValueArgument>(&kernel_.arguments[i]);
      if (value == nullptr || !follows_length(plan_, value->fields.front().value)) continue;
      launch.arguments[i] = length * *per_record(plan_, value->fields.front().value, scope_);
    }
  }
  facts.assume_within(length - before, lengths.remaining);
  place_ids(launch, is_constant ? LinearForm(most_ids) : length * ids_per_record_, granule,
            lengths);
  return launch;
}

}  // namespace clyoke::job
