#include "exec/prepare/widening.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <string_view>

#include "clyoke/error.h"
#include "device/quirks.h"

namespace clyoke::exec {

Widening widening() {
  const char* variable = std::getenv("CLYOKE_WIDEN");
  const std::string_view word = variable != nullptr ? variable : "";
  if (word.empty()) return Widening::if_faster;
  if (word == "always") return Widening::always;
  if (word == "never") return Widening::never;
  throw Error(ErrorKind::arguments,
              fmt::format("CLYOKE_WIDEN is '{}'; it may be always or never", word));
}

WideningChoice choose_widening(const compiler::KernelInfo& kernel, const device::Info& device) {
  if (!device.is_cpu()) return {};
  if (!kernel.footprint) return {0, kernel.obstacle};
  // It must see the work-items to find their races.
  if (device::quirks::is_simulator(device.platform)) return {0, "the device is a simulator"};

  const Widening wish = widening();
  const bool has_clock = device::quirks::compiles_for_host(device.platform);
  // PoCL gets some barriers wrong, and no driver knows CUDA's warps and early returns.
  const bool needs_tasks =
      kernel.footprint->shares_memory && (has_clock || kernel.language == compiler::Language::cuda);
  if (wish == Widening::never) return {needs_tasks ? 1U : 0U, "CLYOKE_WIDEN is never"};
  // Without the processor's own instructions, nothing would tell that widening had made it slower.
  if (!has_clock && !needs_tasks && wish != Widening::always)
    return {0, "that is left to this driver"};
  return {std::bit_floor(std::clamp(device.lanes, 4U, 16U))};
}

}  // namespace clyoke::exec
