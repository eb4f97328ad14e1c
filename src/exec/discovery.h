#pragma once

#include <string>
#include <vector>

#include "clyoke/engine_options.h"
#include "device/info.h"

namespace clyoke::exec {

/// The devices that the options select.
///
/// A GPU's driver takes longer to load than a small run takes on the CPU. So if the options allow
/// it, the machine's devices are remembered until it restarts or its drivers change. Drivers that
/// the selection does not need then stay unloaded, and so do the GPUs' in a default selection that
/// has the CPU. Those load when their device opens.
std::vector<device::Info> selected_devices(const EngineOptions& options);

/// Has the next process ask every driver again.
void forget_devices(const std::string& cache_folder);

}  // namespace clyoke::exec
