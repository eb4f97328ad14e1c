#pragma once

#include <span>

#include "exec/prepare/ready_kernel.h"
#include "exec/prepare/window.h"

namespace clyoke::exec {

class DeviceJob;

/// The launches of some kernels on the same memory, with the checks that they need.
class Launches {
 public:
  /// It may build a kernel, so it is not for the feeder's thread. `windows` is for the blocks that
  /// are not persistent.
  Launches(const DeviceJob&, std::span<ReadyKernel> kernels, const job::Scope&, const WindowMap&)
      : kernels_(kernels) {}

  void enqueue(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory) {
    for (ReadyKernel& kernel : kernels_) kernel.launch(queue, scope, memory);
  }

 private:
  std::span<ReadyKernel> kernels_;
};

}  // namespace clyoke::exec
