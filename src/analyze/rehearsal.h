#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analyze/trial.h"

// A sample that is small enough for a simulator, whose values can be carried between processes.
namespace clyoke::analyze {

Rehearsal rehearse_on(Workload& workload, const std::shared_ptr<device::Device>& device,
                      Conditions conditions, std::optional<std::uint64_t> sample);

/// The same on `simulator`, built and launched as for a device of type `role`.
Rehearsal rehearse(Workload& workload, device::Info simulator, DeviceType role,
                   std::optional<std::uint64_t> sample);

std::vector<Finding> compare(const Rehearsal& real, const Rehearsal& simulated,
                             const Tolerance& tolerance);

}  // namespace clyoke::analyze
