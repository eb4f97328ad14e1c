#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/structure.h"
#include "job/cutting.h"
#include "job/cutting/kernel_plan.h"
#include "job/cutting/lengths.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

/// Such granules make chunks that no device holds.
constexpr std::uint64_t largest_multiple = std::uint64_t{1} << 28;

Cut whole_cut(const Plan& plan, const std::string& cause) {
  return {.how = Cutting::whole, .reason = plan.spec->run.front().origin + ": " + cause};
}

/// Widens `into` so that it suits the kernels of `other` too.
void widen(const Plan& plan, Cut& into, const Cut& other) {
  if (into.how == Cutting::whole) return;
  if (other.how == Cutting::whole) {
    into = other;
    return;
  }
  into.how = std::max(into.how, other.how);
  into.multiple = std::lcm(into.multiple, other.multiple);
  into.most_records = std::min(into.most_records, other.most_records);
  into.lookahead = std::max(into.lookahead, other.lookahead);
  into.records = std::max(into.records, other.records);
  into.may_escape = into.may_escape || other.may_escape;
  into.has_strays = into.has_strays || other.has_strays;
  into.has_whole_spans = into.has_whole_spans || other.has_whole_spans;
  into.needs_first = into.needs_first || other.needs_first;
  const bool may_rebase = into.margin && other.margin;
  into.margin = std::max(into.margin, other.margin);
  if (!may_rebase || into.margin > into.most_records) into.margin.reset();
  if (other.most_countable < into.most_countable) into.reason = other.reason;
  into.most_countable = std::min(into.most_countable, other.most_countable);
  for (std::size_t i = 0; i < other.buffers.size(); ++i) {
    BufferCut& own = into.buffers[i];
    const BufferCut& more = other.buffers[i];
    if (own.rows != more.rows || own.records != more.records) {
      into = whole_cut(plan, fmt::format("its kernels step through '{}' at different rates",
                                         plan.buffers[i].name()));
      return;
    }
    own.before = std::max(own.before, more.before);
    own.after = std::max(own.after, more.after);
  }
  if (into.multiple > largest_multiple) into = whole_cut(plan, "its kernels have no common step");
}

/// Where outputs differ in length, those that are given one are held in memory until the end.
bool holds_sized_outputs(const Plan& plan) {
  constexpr Wide most_held_bytes = Wide{1} << 31;
  std::set<std::optional<std::uint64_t>> lengths;
  Wide bytes = 0;
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    const BufferSpec& spec = *plan.buffers[i].spec;
    if (spec.role == Role::output || spec.is_updated) lengths.insert(spec.length);
    if (spec.length) bytes += Wide{*spec.length} * row_bytes(plan, {i}, plan.scope).value_or(0);
  }
  return lengths.size() > 1 && bytes <= most_held_bytes;
}

bool is_result(const Buffer& buffer) {
  return buffer.role() == Role::output || buffer.spec->is_updated;
}

/// What the executor cannot do with that cut, or nothing.
std::string why_not(const Plan& plan, const Cut& cut) {
  std::optional<std::size_t> first;
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    const Buffer& buffer = plan.buffers[i];
    if (!is_result(buffer)) continue;
    const Buffer& model = plan.buffers[first.value_or(i)];
    if (buffer.spec->length && holds_sized_outputs(plan)) continue;
    if (cut.buffers[i] != cut.buffers[first.value_or(i)] ||
        buffer.spec->length != model.spec->length) {
      return fmt::format("its outputs '{}' and '{}' differ in length", model.name(), buffer.name());
    }
    first = first.value_or(i);
  }
  return "";
}

/// A bare kernel that is told a length, or reads beyond its record, may have inputs of any length.
bool has_inputs_in_step(const Plan& plan, const Cut& cut, const std::vector<KernelPlan>& kernels,
                        std::optional<std::uint64_t> records) {
  if (!plan.spec->is_bare || cut.how == Cutting::for_chunks) return true;
  const auto is_plain = [](const BufferCut& it) { return it == BufferCut(); };
  const auto ends_early = [&](const auto& reach) {
    return plan.buffers[reach.first].role() == Role::input &&
           reach.second.most_rows <= records.value_or(INT64_MAX / 2);
  };
  const auto keeps_pace = [&](const KernelPlan& it) {
    return it.range->lag == 0 && std::ranges::none_of(it.usage.reaches, ends_early);
  };
  return cut.how != Cutting::whole && !cut.may_escape &&
         std::ranges::all_of(cut.buffers, is_plain) && plan.options.grid.empty() &&
         std::ranges::all_of(kernels, keeps_pace);
}

/// A work-item for each record does not reach the input's end if each work-group takes a short row.
void check_default_grid(const Plan& plan, const BoundKernel& kernel, const KernelPlan& planned) {
  const std::optional<KernelCut>& range = planned.range;
  const auto& footprint = kernel.signature.footprint;
  if (!plan.spec->is_bare || !plan.options.grid.empty() || !range || range->records >= range->ids ||
      !footprint || !compiler::Queries(*footprint).sees_group()) {
    return;
  }
  fail_as(ErrorKind::arguments,
          "{}: kernel '{}' takes several work-items to a record, so one for each record would "
          "leave part of '{}' out; give its work-groups with --grid N",
          kernel.spec->origin, kernel.signature.name, plan.buffers[plan.first_input()].name());
}

struct DevicePlan {
  Cut cut;
  std::vector<KernelPlan> kernels;
};

std::optional<DevicePlan> plan_device(const Plan& plan, const std::vector<BoundKernel>& kernels,
                                      const Scope& scope, std::optional<std::uint64_t> records) {
  if (kernels.empty()) return DevicePlan{};
  if (is_written_for_chunks(plan, kernels, scope))
    return DevicePlan{limit_chunks(plan, kernels, scope)};
  const std::set<std::size_t> written = written_buffers(kernels);
  DevicePlan made;
  for (const BoundKernel& kernel : kernels) {
    const KernelPlan& own =
        made.kernels.emplace_back(plan_kernel(plan, kernel, scope, written, records));
    if (own.needs_length) return std::nullopt;
    check_default_grid(plan, kernel, own);
    if (made.kernels.size() == 1) made.cut = own.cut;
    widen(plan, made.cut, own.cut);
  }
  if (made.cut.how != Cutting::whole) {
    const std::string cause = why_not(plan, made.cut);
    if (!cause.empty()) made.cut = whole_cut(plan, cause);
  }
  made.cut.has_inputs_in_step = has_inputs_in_step(plan, made.cut, made.kernels, records);
  return made;
}

}  // namespace

std::optional<Cut> plan_cut(const Plan& plan, std::span<const DeviceKernels> devices,
                            std::optional<std::uint64_t> records) {
  std::optional<Cut> all;
  for (const DeviceKernels& device : devices) {
    const auto own = plan_device(plan, device.kernels, *device.scope, records);
    if (!own) return std::nullopt;
    if (!all) all = own->cut;
    if ((all->how == Cutting::for_chunks) != (own->cut.how == Cutting::for_chunks)) continue;
    widen(plan, *all, own->cut);
    all->has_inputs_in_step = all->has_inputs_in_step && own->cut.has_inputs_in_step;
  }
  Cut cut = all.value_or(Cut());
  const auto has_length = [](const Buffer& it) {
    return it.role() == Role::output && it.spec->length;
  };
  // The last chunk has the rest of such an output, so it must be known for the last.
  if (std::ranges::any_of(plan.buffers, has_length))
    cut.lookahead = std::max<std::uint64_t>(cut.lookahead, 1);
  cut.most_records = std::max(cut.most_records, cut.multiple);
  return cut;
}

void fit_to_cut(const Plan& plan, std::vector<BoundKernel>& kernels, const Scope& scope) {
  const Cut& shared = plan.cut;
  const bool is_for_chunks = kernels.empty() || is_written_for_chunks(plan, kernels, scope);
  if (shared.how == Cutting::whole && !is_for_chunks) {
    const std::set<std::size_t> written = written_buffers(kernels);
    for (BoundKernel& kernel : kernels)
      kernel.cut = plan_kernel(plan, kernel, scope, written, shared.records).range;
    return;
  }
  const auto own = plan_device(plan, kernels, scope, shared.records);
  Cut both = shared;
  if (own && is_for_chunks == (shared.how == Cutting::for_chunks)) widen(plan, both, own->cut);
  both.most_records = std::max(both.most_records, both.multiple);
  if (!own || is_for_chunks != (shared.how == Cutting::for_chunks) || both != shared) {
    fail_at(plan.spec->run.front().origin,
            "as this device builds them, the kernels need the input cut in another way than it is");
  }
  for (std::size_t i = 0; i < own->kernels.size(); ++i) kernels[i].cut = own->kernels[i].range;
}

}  // namespace clyoke::job
