#include "job/cutting/usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "job/bare_roles.h"
#include "job/cutting/lengths.h"

namespace clyoke::job {
namespace {

using compiler::AccessKind;
using compiler::LinearForm;

constexpr std::uint64_t most_granule_ids = std::uint64_t{1} << 24;
/// Beyond this a halo costs more than it saves.
constexpr Wide most_halo_bytes = Wide{256} << 20;

compiler::SymbolId symbol_of(const LinearForm& position) {
  return position.terms.front().symbol;
}

/// What `a` must be multiplied by to become a multiple of `b`.
Wide lacking_factor(Wide a, Wide b) {
  return b / compiler::greatest_common_divisor(a, b);
}

}  // namespace

KernelUsage::KernelUsage(const Plan& plan, const BoundKernel& kernel, const Scope& scope,
                         const std::set<std::size_t>& written)
    : plan_(plan), kernel_(kernel), written_(written), model_(plan, kernel, scope) {
  for (const compiler::MemoryAccess& access : model_.footprint().accesses) {
    const auto target = target_of(kernel, access);
    const auto row = target ? row_bytes(plan, *target, scope) : std::nullopt;
    if (row) row_accesses_.push_back({&access, target->buffer, *row});
  }
  // The first input sets the pace if it can.
  std::ranges::sort(row_accesses_, {}, [&](const RowAccess& it) {
    return std::pair(it.buffer != plan.first_input(), it.access);
  });
}

bool KernelUsage::has_own_length(std::size_t buffer) const {
  const BufferSpec& spec = *plan_.buffers[buffer].spec;
  return plan_.spec->is_bare && buffer != plan_.first_input() &&
         ((spec.role == Role::input && !spec.is_updated) || spec.length);
}

bool KernelUsage::could_be_total(const RowAccess& access) const {
  const Buffer& buffer = plan_.buffers[access.buffer];
  if (!plan_.spec->is_bare || buffer.role() != Role::output) return false;
  const auto argument = model_.footprint().objects[access.access->object].argument;
  const PointerUse use = pointer_uses(kernel_.signature).at(argument.value_or(0));
  return use.combine && !use.follows_id;
}

Wide KernelUsage::stride_of(const RowAccess& access) const {
  const auto own = own_strides_.find(access.buffer);
  return own != own_strides_.end() ? own->second : access.row * granule_.records;
}

std::vector<KernelUsage::Slope> KernelUsage::slopes(const Lengths& lengths,
                                                    std::set<Wide>& divisors) const {
  compiler::SymbolicLaunch launch = model_.launch({granule_.ids}, lengths);
  const LinearForm position = launch.position;
  // Few enough that no usual index overflows.
  launch.facts.assume(std::max<Wide>((Wide{1} << 17) / granule_.ids, 16) - position);
  compiler::Evaluator evaluator(model_.footprint(), std::move(launch));
  std::vector<Slope> found;
  for (const RowAccess& each : row_accesses_) {
    Slope& slope = found.emplace_back();
    const auto offset = evaluator.evaluate(each.access->offset, each.access->guard);
    if (!offset) continue;
    slope.bytes = offset->form.factor_of(symbol_of(position));
    slope.low = offset->facts.lowest(offset->form - position * slope.bytes);
    slope.is_nonlinear =
        slope.bytes == 0 && (offset->facts.dependence_of(offset->form) & on_position) != 0;
  }
  divisors = evaluator.divisors();
  return found;
}

/// `x[i / 2]` is linear in pairs of work-items, and `x[(i / w + 1) * w + i % w]` in rows of w.
void KernelUsage::refine_granule(const Lengths& lengths) {
  std::set<Wide> divisors;
  const auto count_nonlinear = [&](std::set<Wide>& wanted) {
    return std::ranges::count_if(slopes(lengths, wanted), &Slope::is_nonlinear);
  };
  auto least = count_nonlinear(divisors);
  for (int tries = 0; least > 0 && !divisors.empty() && tries < 8; ++tries) {
    const Wide factor = divisors.extract(std::prev(divisors.end())).value();
    if (factor > most_granule_ids / granule_.ids) continue;
    const std::uint64_t before = granule_.ids;
    granule_.ids *= static_cast<std::uint64_t>(factor);
    std::set<Wide> further;
    const auto now = count_nonlinear(further);
    // A row of a plane needs two steps, of which the first gains nothing yet.
    if (now < least || (now == least && !further.empty() && divisors.empty())) {
      least = now;
      divisors = std::move(further);
    } else {
      granule_.ids = before;
    }
  }
}

void KernelUsage::match_records(const std::vector<Slope>& found, const Lengths& lengths) {
  // A granule must be whole rows of every buffer.
  Wide factor = 1;
  std::optional<std::size_t> pacer;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const RowAccess& each = row_accesses_[i];
    if (found[i].bytes <= 0 || found[i].bytes > most_halo_bytes) continue;
    if (has_own_length(each.buffer) ? !own_strides_.try_emplace(each.buffer, found[i].bytes).second
                                    : pacer.has_value()) {
      continue;
    }
    if (!has_own_length(each.buffer)) pacer = i;
    factor *= lacking_factor(found[i].bytes * factor, each.row);
    if (factor > most_granule_ids / granule_.ids) break;
  }
  const Wide ids_per_record = std::max<Wide>(model_.ids_per_record(), 1);
  if (!pacer) factor *= lacking_factor(granule_.ids * factor, ids_per_record);
  if (factor > most_granule_ids / granule_.ids) {
    own_strides_.clear();
    return;
  }
  granule_.ids *= static_cast<std::uint64_t>(factor);
  for (auto& [buffer, stride] : own_strides_) stride *= factor;
  granule_.records =
      static_cast<std::uint64_t>(pacer ? found[*pacer].bytes * factor / row_accesses_[*pacer].row
                                       : granule_.ids / ids_per_record);
  if (written_.empty()) return;
  std::set<Wide> unused;
  find_lag(factor == 1 ? found : slopes(lengths, unused));
}

/// `y[i + 1] = ...` goes with the next record.
void KernelUsage::find_lag(const std::vector<Slope>& found) {
  std::optional<Wide> lag;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const RowAccess& each = row_accesses_[i];
    if (each.access->kind == AccessKind::read || found[i].bytes != stride_of(each)) continue;
    if (compiler::magnitude(found[i].low) > most_halo_bytes) continue;
    const Wide own = compiler::floor_div(found[i].low * granule_.ids, found[i].bytes);
    lag = std::min(lag.value_or(own), own);
  }
  const KernelCut& geometry = model_.geometry();
  const Wide group = geometry.group ? geometry.group->at(geometry.dimension) : 1;
  if (lag) granule_.lag = static_cast<std::int64_t>(compiler::floor_div(*lag, group) * group);
}

void KernelUsage::find_granule(std::optional<std::uint64_t> exact_length) {
  // A length that is a multiple of the usual row widths, and too long to get in the way.
  constexpr std::uint64_t nominal_length = std::uint64_t{45} << 22;
  const Lengths lengths{exact_length.value_or(nominal_length), true};
  const KernelCut& geometry = model_.geometry();
  granule_ = {geometry.group ? geometry.group->at(geometry.dimension) : 1};
  own_strides_.clear();
  refine_granule(lengths);
  std::set<Wide> unused;
  match_records(slopes(lengths, unused), lengths);
}

std::optional<Stray> KernelUsage::stray(const RowAccess& each, const compiler::Evaluated& offset,
                                        const LinearForm& position, const Lengths& lengths,
                                        Usage& usage) const {
  const auto& [form, facts] = offset;
  const Wide stride = stride_of(each);
  const compiler::Interval near = facts.tight_range(form - position * stride);
  const Wide end = near.high + each.access->bytes;
  const bool is_written = written_.contains(each.buffer);
  const Wide granules = lengths.records / granule_.records / (lengths.is_exact ? 2 : 8);
  const Wide most_halo = is_written ? 0 : std::min(most_halo_bytes, granules * stride);
  if (near.low >= -most_halo && end <= stride + most_halo) {
    Reach& reach = usage.reaches.try_emplace(each.buffer, stride, near.low, end).first->second;
    Wide rows = compiler::ceil_div(facts.highest(form) + each.access->bytes, each.row);
    if (rows >= lengths.records / (lengths.is_exact ? 1 : 2)) rows = compiler::unbounded;
    reach = {stride, std::min(reach.low, near.low), std::max(reach.high, end),
             std::max(reach.most_rows, rows)};
    return std::nullopt;
  }

  const compiler::Interval spread =
      facts.range(form - position * form.factor_of(symbol_of(position)));
  const bool is_scattered = spread.high - spread.low > std::min(most_halo_bytes, granules * stride);
  const bool is_read = each.access->kind == AccessKind::read;
  const std::string& name = plan_.buffers[each.buffer].name();
  std::string cause;
  if (is_written && is_read) {
    cause = fmt::format("it reads '{}' where other work-items write", name);
  } else if (is_scattered && could_be_total(each)) {
    cause = fmt::format(
        "it counts in '{0}', whose length is not known; give it with --length {0}=N", name);
  } else if (is_scattered) {
    cause = fmt::format("it {} '{}' at places that cannot be foreseen",
                        is_read ? "reads" : "writes", name);
  } else {
    cause = fmt::format("it {} '{}' away from the work-item's own record",
                        is_read ? "reads" : "writes", name);
  }
  return Stray{each.access, !is_written && is_scattered,
               !is_written && !model_.queries().follows_data(each.access->offset),
               (facts.dependence_of(form) & on_length) != 0, cause};
}

Usage KernelUsage::usage(const Lengths& lengths) const {
  compiler::SymbolicLaunch launch = model_.launch(granule_, lengths);
  const LinearForm position = launch.position;
  compiler::Evaluator evaluator(model_.footprint(), std::move(launch));
  Usage found;
  for (const RowAccess& each : row_accesses_) {
    const auto offset = evaluator.evaluate(each.access->offset, each.access->guard);
    auto stray_access = offset ? stray(each, *offset, position, lengths, found) : std::nullopt;
    if (stray_access) found.strays.push_back(std::move(*stray_access));
  }
  return found;
}

std::optional<compiler::SourceLine> KernelUsage::dependence(const Lengths& lengths,
                                                            compiler::Dependence quantity) const {
  compiler::SymbolicLaunch launch = model_.launch(granule_, lengths);
  const LinearForm position = launch.position;
  compiler::Evaluator evaluator(model_.footprint(), std::move(launch));
  const auto depends = [&](compiler::NodeId node, compiler::GuardId guard, Wide stride) {
    if (stride == 0 && !model_.queries().follows_launch(node)) return false;
    const auto value = evaluator.evaluate(node, guard);
    return value && (value->facts.dependence_of(value->form - position * stride) & quantity) != 0;
  };
  for (const compiler::ValueUse& use : model_.footprint().uses) {
    if (depends(use.value, use.guard, 0)) return use.place;
  }
  for (const compiler::MemoryAccess& access : model_.footprint().accesses) {
    const auto row = std::ranges::find(row_accesses_, &access, &RowAccess::access);
    if (depends(access.offset, access.guard, row != row_accesses_.end() ? stride_of(*row) : 0)) {
      return access.place;
    }
  }
  return std::nullopt;
}

bool KernelUsage::is_idle_past_end(Lengths lengths) const {
  lengths.remaining.high = 0;
  lengths.is_rounded = true;
  const compiler::Footprint& footprint = model_.footprint();
  compiler::Evaluator evaluator(footprint, model_.launch(granule_, lengths));
  const auto acts = [&](const compiler::MemoryAccess& access) {
    const auto target = target_of(kernel_, access);
    return target && (access.kind != AccessKind::read || plan_.buffers[target->buffer].is_cut()) &&
           evaluator.is_reached(access.guard);
  };
  return std::ranges::none_of(footprint.accesses, acts) &&
         std::ranges::none_of(footprint.prints,
                              [&](auto guard) { return evaluator.is_reached(guard); });
}

}  // namespace clyoke::job
