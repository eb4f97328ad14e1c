#pragma once

#include <optional>

#include "analyze/workload.h"

namespace clyoke::analyze {

/// Runs a tiny sample once on `simulator`, built and launched as for a device of type `role`.
void rehearse(Workload& workload, device::Info simulator, DeviceType role,
              std::optional<std::uint64_t> sample);

}  // namespace clyoke::analyze
