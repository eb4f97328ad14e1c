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

  /// Chunks that are `in_place` hold no memory of their own, and may be larger.
  schedule::Capacity capacity(double units_per_record, bool in_place = false) const;
  bool tolerates(const ChunkSize& size, bool in_place = false) const;

  schedule::WarmStart warm_start() const;
  void note_chunk(schedule::Size size, schedule::Time seconds) const;

 private:
  schedule::ChunkCost cost_of(const ChunkSize& size) const;

  const DeviceJob& job_;
  schedule::ChunkLimits limits_;
  mutable std::mutex mutex_;
  /// The latest, since working them out takes much of a small run.
  mutable std::optional<schedule::Capacity> capacity_;
  mutable std::optional<ChunkSize> tolerated_;
  mutable schedule::WarmStart warm_start_;
};

}  // namespace clyoke::exec
