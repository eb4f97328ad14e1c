#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analyze/findings.h"

namespace clyoke::analyze {

/// The same records in as few chunks as may be, and in chunks of awkward sizes.
struct Chunkings {
  Sample plain;
  Sample uneven;
};

Chunkings cut_two_ways(Workload& workload, std::uint64_t size, const ChunkRules& rules);

struct Examination {
  std::vector<Finding> findings;
  /// In plain chunks. There are none if the device failed, which is then the last finding.
  std::optional<Answers> answers;
  std::uint64_t steps_done = 0;
};

/// Looks for the mistakes that one device can show on its own.
Examination examine(const Workload& workload, std::shared_ptr<device::Device> device,
                    const Chunkings& samples, const CheckOptions& options);

}  // namespace clyoke::analyze
