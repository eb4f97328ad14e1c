#pragma once

#include <cstdint>
#include <string>

#include "compiler/analysis.h"
#include "device/info.h"
#include "exec/prepare/wishes.h"

namespace clyoke::exec {

/// How far clyoke takes a kernel's work-items out of the driver's hands.
struct WideningChoice {
  /// For a `TaskRequest`, or 0 if the driver runs the work-items.
  std::uint32_t register_lanes = 0;
  /// Why it is not widened, on a CPU.
  std::string obstacle;
};

WideningChoice choose_widening(const compiler::KernelInfo& kernel, const device::Info& device);

}  // namespace clyoke::exec
