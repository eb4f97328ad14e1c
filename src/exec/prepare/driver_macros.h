#pragma once

#include <string>
#include <vector>

#include "base/interrupt.h"
#include "compiler/source.h"
#include "device/info.h"

namespace clyoke::exec {

/// Equal for devices whose drivers predefine the same macros.
std::string driver_identity(const device::Info& device);

/// What the device's driver defines `names` as. Finding out takes a kernel, so the answers are kept
/// in the device's cache folder.
compiler::Macros driver_macros(const device::Info& device, const std::vector<std::string>& names,
                               const Interrupt& interrupt);

}  // namespace clyoke::exec
