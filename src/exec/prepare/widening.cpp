#include "exec/prepare/widening.h"

#include <algorithm>
#include <bit>

#include "device/quirks.h"

namespace clyoke::exec {

WideningChoice choose_widening(const compiler::KernelInfo& kernel, const device::Info& device) {
  if (!device.is_cpu()) return {};
  if (!kernel.footprint) return {0, kernel.obstacle};
  // It must see the work-items to find their races.
  if (device::quirks::is_simulator(device.platform)) return {0, "the device is a simulator"};

  const Wish wish = widening();
  const bool has_clock = device::quirks::compiles_for_host(device.platform);
  // PoCL gets some barriers wrong, and no driver knows CUDA's warps and early returns.
  const bool needs_tasks =
      kernel.footprint->shares_memory && (has_clock || kernel.language == compiler::Language::cuda);
  if (wish == Wish::never) return {needs_tasks ? 1U : 0U, "CLYOKE_WIDEN is never"};
  // Without the processor's own instructions, nothing would tell that widening had made it slower.
  if (!has_clock && !needs_tasks && wish != Wish::always) return {0, "that is left to this driver"};
  return {std::bit_floor(std::min(device.lanes, 16U))};
}

}  // namespace clyoke::exec
