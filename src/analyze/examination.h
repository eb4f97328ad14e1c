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
  /// If a kernel's range is fixed: more records than it has work-items, in one chunk and in chunks
  /// that have no more.
  Sample beyond_range;
  Sample within_range;
};

Chunkings cut_two_ways(Workload& workload, std::uint64_t size, const ChunkRules& rules);

/// Adds the samples for a fixed range, if the input is long enough to outgrow it.
void cut_around_range(Workload& workload, const ChunkRules& rules, Chunkings& samples);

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
