#pragma once

#include "exec/stream/layout.h"
#include "exec/stream/worker.h"

namespace clyoke::exec {

/// How large a job's chunks may be on one device.
class ChunkLimits {
 public:
  /// Throws ErrorKind::job if not even one record fits.
  ChunkLimits(const DeviceJob& job, bool is_lines);

  Capacity capacity(double units_per_record) const;
  /// Whether a chunk that was sized by a guess can stay as it turned out.
  bool tolerates(const ChunkSize& size) const { return fits(size, 2); }

 private:
  /// `slack` multiplies the limits that are clyoke's own rather than the device's.
  bool fits(const ChunkSize& size, std::uint64_t slack) const;
  Multiple multiple() const;

  const DeviceJob& job_;
  bool is_lines_;
  /// What even the smallest chunk takes, such as halos and totals.
  std::uint64_t least_host_bytes_ = 0;
  std::uint64_t least_scratch_bytes_ = 0;
};

}  // namespace clyoke::exec
