#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/lru_cache.h"
#include "device/block_pool.h"
#include "device/feeder.h"
#include "device/info.h"
#include "device/memory.h"
#include "device/program.h"
#include "device/queue.h"

namespace clyoke::device {

/// An open device: its context, feeder, queues, built programs and memory. Runs borrow these, and
/// any thread may use it.
class Device {
 public:
  /// Opens it, which can take a driver some tenths of a second. A CPU is cut down to `cpu_threads`
  /// cores unless that is 0.
  Device(Info info, std::uint32_t cpu_threads);

  const Info& info() const { return info_; }
  Feeder& feeder() { return feeder_; }

  /// Kernels work in host memory, so nothing need be copied.
  bool shares_host_memory() const { return info_.is_cpu(); }

  /// Builds `source`, unless it has been built before.
  std::shared_ptr<const Program> program(const std::string& source,
                                         Division division = Division::native);

  bool is_building() const { return builds_ > 0; }

  std::shared_ptr<Queue> borrow_queue(QueueMode mode);
  /// Host memory that this device moves at full speed: pinned, unless it shares the host's.
  HostMemory borrow_host_memory(std::size_t size) { return host_pool_.borrow(size); }
  /// Device memory of at least `size` bytes.
  Memory borrow_memory(std::size_t size) { return device_pool_.borrow(size); }

  /// Gives the driver back what is idle, and what is borrowed as it returns.
  void clear_pools() {
    device_pool_.clear();
    host_pool_.clear();
  }

  /// Device memory of its own, of just this size.
  Memory allocate(std::size_t size) const;
  /// Lets kernels work in `bytes`, which must outlast them.
  Memory wrap(std::span<const std::byte> bytes, bool writable) const;

 private:
  struct IdleQueues {
    std::mutex mutex;
    /// By their mode, and then by number.
    std::map<std::pair<QueueMode, std::uint32_t>, std::shared_ptr<Queue>> queues;
  };

  HostMemory allocate_host_memory(std::size_t size) const;

  Info info_;
  std::shared_ptr<const cl::Context> context_;
  std::shared_ptr<const cl::CommandQueue> pinning_queue_;
  BlockPool<std::byte> host_pool_;
  BlockPool<const cl::Buffer> device_pool_;
  std::shared_ptr<IdleQueues> idle_queues_ = std::make_shared<IdleQueues>();
  LruCache<Key<Program>, std::shared_future<std::shared_ptr<const Program>>> programs_{128};
  std::atomic<int> builds_ = 0;
  std::atomic<std::uint32_t> queues_made_ = 0;
  Feeder feeder_;
};

}  // namespace clyoke::device
