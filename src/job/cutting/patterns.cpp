#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "job/cutting.h"
#include "job/cutting/kernel_plan.h"
#include "job/cutting/lengths.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

using compiler::AccessKind;

struct Touches {
  bool reads = false;
  bool writes = false;
  /// Why some kernel has no footprint.
  std::optional<std::string> obstacle;

  std::string verb() const { return reads ? writes ? "reads and writes" : "reads" : "writes"; }
};

Touches touches_of(const std::vector<BoundKernel>& kernels, std::size_t buffer) {
  Touches touches;
  for (const BoundKernel& kernel : kernels) {
    if (!kernel.signature.footprint) return {.obstacle = kernel.signature.obstacle};
    for (const compiler::MemoryAccess& access : kernel.signature.footprint->accesses) {
      const auto target = target_of(kernel, access);
      if (!target || target->buffer != buffer) continue;
      (access.kind == AccessKind::read ? touches.reads : touches.writes) = true;
    }
  }
  return touches;
}

/// "i", "i-1" or "4i+3".
std::string index_text(const std::string& base, Wide offset) {
  return offset == 0 ? base : fmt::format("{}{:+}", base, static_cast<std::int64_t>(offset));
}

std::string rows_text(const Reach& reach, Wide row, const KernelCut& range) {
  const auto rows = static_cast<std::uint64_t>(reach.stride / row);
  const std::uint64_t common = std::gcd(rows, range.ids);
  const std::uint64_t times = rows / common;
  const std::uint64_t over = range.ids / common;
  const std::string base =
      (times == 1 ? "i" : fmt::format("{}i", times)) + (over == 1 ? "" : fmt::format("/{}", over));
  // The reach is a granule's, of which the last work-item has the last rows.
  const Wide lag = Wide{range.lag} * times / over;
  Wide low = compiler::floor_div(reach.low, row);
  Wide high =
      compiler::ceil_div(reach.high, row) - 1 - rows + std::max<std::uint64_t>(times / over, 1);
  if (range.ids > 1) {
    low = std::min<Wide>(low, 0);
    high = std::max(high, low);
  }
  if (low == high) return index_text(base, low + lag);
  return fmt::format("{} to {}", index_text(base, low + lag), index_text(base, high + lag));
}

std::string inferred_pattern(const Plan& plan, const DeviceKernels& device,
                             const std::vector<KernelPlan>& plans, std::size_t index) {
  const bool is_lines = plan.buffers[index].content == Content::lines;
  const auto row = row_bytes(plan, {index, is_lines ? Part::spans : Part::data}, *device.scope);
  Words places;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const auto reach = plans[i].usage.reaches.find(index);
    std::string place;
    if (reach != plans[i].usage.reaches.end())
      place = rows_text(reach->second, *row, *plans[i].range);
    for (const Stray& stray : plans[i].usage.strays) {
      if (target_of(device.kernels[i], *stray.access)->buffer != index) continue;
      place = stray.is_tolerable
                  ? fmt::format("at places that are checked as it runs ({})",
                                stray.access->place.text())
                  : fmt::format("beyond its own record, so the input runs whole ({})",
                                stray.access->place.text());
      if (!stray.is_tolerable) break;
    }
    if (!place.empty() && !contains(places, place)) places.push_back(place);
  }
  return places.empty()
             ? "nothing"
             : (is_lines && places.size() == 1 && !places[0].starts_with("at ") ? "line " : "") +
                   listed(places);
}

}  // namespace

std::vector<std::string> describe_patterns(const Plan& plan, const DeviceKernels& device) {
  const std::vector<BoundKernel>& kernels = device.kernels;
  const bool is_inferred =
      plan.is_stream() && !kernels.empty() && !is_written_for_chunks(plan, kernels, *device.scope);
  std::vector<KernelPlan> plans;
  const std::set<std::size_t> written = written_buffers(kernels);
  for (std::size_t i = 0; is_inferred && i < kernels.size(); ++i) {
    plans.push_back(plan_kernel(plan, kernels[i], *device.scope, written,
                                plan.cut.records.value_or(any_length)));
  }

  std::vector<std::string> patterns;
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    const Touches touches = touches_of(kernels, index);
    std::string& pattern = patterns.emplace_back();
    if (touches.obstacle) pattern = "not known, because of " + *touches.obstacle;
    if (!touches.reads && !touches.writes) continue;
    if (buffer.role() == Role::total) {
      pattern = "merges a copy from each chunk";
    } else if (!buffer.is_cut()) {
      pattern = touches.verb() + " anywhere";
    } else if (is_inferred) {
      pattern = touches.verb() + " " + inferred_pattern(plan, device, plans, index);
    } else {
      pattern = touches.verb() + (buffer.spec->halo.empty() ? " its chunk" : " its chunk and halo");
    }
  }
  return patterns;
}

}  // namespace clyoke::job
