#pragma once

#include <mutex>
#include <optional>

#include "exec/stream/chunk.h"
#include "schedule/capacity.h"

namespace clyoke::exec {

class DeviceJob;

/// Tells the scheduler's limits what a job's chunks take on one device. Any thread may use it.
class ChunkCosts {
 public:
  /// Throws ErrorKind::job if not even one record fits.
  explicit ChunkCosts(const DeviceJob& job);

  schedule::Capacity capacity(double units_per_record) const;
  bool tolerates(const ChunkSize& size) const;

 private:
  schedule::ChunkCost cost_of(const ChunkSize& size) const;

  const DeviceJob& job_;
  schedule::ChunkLimits limits_;
  mutable std::mutex mutex_;
  /// The latest, since working them out takes much of a small run.
  mutable std::optional<schedule::Capacity> capacity_;
  mutable std::optional<ChunkSize> tolerated_;
};

}  // namespace clyoke::exec
