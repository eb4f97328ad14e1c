#pragma once

#include <span>
#include <vector>

#include "exec/resources.h"
#include "job/cutting.h"

namespace clyoke::exec {

/// A stream job's [[run]] kernels as each kind of device would build them, in this process or
/// another. A device for which that fails is left out, and says why when it starts. None is opened
/// unless Clang rejects the source for all.
class BoundDevices {
 public:
  /// Throws if all are left out, unless all are other processes'.
  BoundDevices(const job::Plan& plan, const Resources& resources, const Interrupt& interrupt);

  std::span<const job::DeviceKernels> kernels() const { return kernels_; }

 private:
  std::vector<job::Scope> scopes_;
  std::vector<job::DeviceKernels> kernels_;
};

}  // namespace clyoke::exec
