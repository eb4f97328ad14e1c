#pragma once

#include <cstddef>

#include "exec/resources.h"
#include "mpi/link.h"

namespace clyoke::mpi {

/// This rank's part of its host.
class HostShare {
 public:
  /// Confines the process to its part of the cores. Every rank must make one, before any driver
  /// starts its threads.
  explicit HostShare(const Link& link);

  /// Keeps the CPU, and those of the other devices that fall to this rank.
  void keep_own_devices(exec::Resources& resources) const;

 private:
  std::size_t place_ = 0;
  std::size_t ranks_ = 1;
};

}  // namespace clyoke::mpi
