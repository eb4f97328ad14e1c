#pragma once

#include <functional>

#include "base/thread_pool.h"
#include "exec/prepare/launches.h"
#include "exec/stream/in_place.h"
#include "exec/stream/layout.h"

namespace clyoke::exec {

/// A loaded chunk on one device. Each block of its layout is placed and then uploaded or filled,
/// the kernels run, and the results come back. It must last until those commands have ended.
class DeviceChunk {
 public:
  /// Throws ErrorKind::device if a block is too large. It may build a kernel.
  DeviceChunk(DeviceJob& job, Chunk loaded, const job::Scope* parameters = nullptr);

  /// Gives `chunk.results` their host memory, which may block. `lend` may offer an output's.
  void borrow_results(ThreadPool& pool, bool keeps_inputs,
                      const std::function<InPlace::Lent(const Block&)>& lend = {});
  /// Queues the uploads, fills and kernels.
  void launch(device::Queue& queue);
  void download(device::Queue& queue);
  /// Once those commands have ended: completes `chunk.results`, or throws an AccessFault.
  void conclude();

  Chunk chunk;
  Layout layout;
  MemoryMap memory;

 private:
  /// Whether the kernels work in the chunk's host memory, so that nothing is copied.
  bool is_in_place() const {
    return job_.device().shares_host_memory() && job_.observer() == nullptr;
  }
  device::Memory place(device::Queue& queue, const Block& block) const;

  DeviceJob& job_;
  Launches launches_;
  LaunchReadback readback_;
};

}  // namespace clyoke::exec
