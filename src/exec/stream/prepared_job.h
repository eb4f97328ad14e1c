#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "exec/prepare/device_job.h"
#include "exec/stream/chunk_limits.h"

namespace clyoke::exec {

/// A stream job that is ready for chunks on one device. Nothing in it depends on the streamed
/// files, so runs with the same values and tables can share it.
class PreparedJob {
 public:
  /// Blocks, as DeviceJob does.
  PreparedJob(std::shared_ptr<device::Device> device, const job::Plan& plan, bool is_lines);

  /// Equal for jobs that may share one, and empty if the tables are too large to compare.
  static std::string key_of(const job::Plan& plan);
  /// Whether it holds little enough of the device's memory to be kept for later runs.
  bool is_light() const;

  /// Only the device's feeder may launch its kernels.
  DeviceJob& job() { return job_; }
  const ChunkLimits& limits() const { return limits_; }
  Capacity capacity(double units_per_record);

 private:
  DeviceJob job_;
  ChunkLimits limits_;
  std::mutex mutex_;
  /// The latest, with what it was worked out for. That takes longer than a small run.
  std::optional<std::pair<double, Capacity>> capacity_;
};

}  // namespace clyoke::exec
