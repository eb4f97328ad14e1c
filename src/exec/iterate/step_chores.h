#pragma once

#include <utility>
#include <vector>

#include "exec/prepare/device_job.h"

namespace clyoke::exec {

/// What a job's loop does to its buffers before and after the kernels of each step.
class StepChores {
 public:
  /// Throws ErrorKind::job if two buffers that are swapped differ in size.
  explicit StepChores(const DeviceJob& job);

  void reset(device::Queue& queue, const MemoryMap& memory) const;
  void swap_buffers(MemoryMap& memory) const;

 private:
  const DeviceJob& job_;
  std::vector<std::size_t> resets_;
  std::vector<std::pair<job::BufferPart, job::BufferPart>> swaps_;
};

}  // namespace clyoke::exec
