#pragma once

#include <map>
#include <optional>
#include <vector>

#include "device/queue.h"
#include "job/launch_range.h"

namespace clyoke::exec {

using MemoryMap = std::map<job::BufferPart, device::Memory>;

class ReadyKernel;

struct Launch {
  const ReadyKernel& kernel;
  const job::LaunchRange& range;
  const job::Scope& scope;
  const MemoryMap& memory;
};

/// Watches a job on its device, as `check` and `tune` do. It provides every block of device memory
/// and hears of every launch, on the thread that queues them. A plain run has none.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual device::Memory allocate(device::Queue& queue, const job::BufferPart& part,
                                  std::uint64_t size) = 0;
  virtual void before_launch(const Launch& launch) = 0;
  /// The kernel has only been queued.
  virtual void after_launch(device::Queue& queue, const Launch& launch) = 0;
};

/// A job's entry with a kernel object of its own. One thread at a time may launch it.
class ReadyKernel {
 public:
  ReadyKernel(job::BoundKernel bound, device::Kernel kernel, job::Target target,
              std::optional<std::size_t> user_local, Observer* observer);

  const job::BoundKernel& bound() const { return bound_; }
  std::vector<job::BufferArgument> buffer_arguments() const;
  /// Nothing if it would not run.
  std::optional<job::LaunchRange> range(const job::Scope& scope) const {
    return job::launch_range(bound_, scope, target_, user_local_);
  }

  /// Sets every argument and queues the kernel.
  void launch(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory);
  /// The same where only `step` and swaps have changed since the last call, which is far quicker.
  void launch_step(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory);

 private:
  void set_argument(unsigned index, const job::Scope& scope, const MemoryMap& memory);

  job::BoundKernel bound_;
  device::Kernel kernel_;
  job::Target target_;
  std::optional<std::size_t> user_local_;
  Observer* observer_;
  bool range_reads_step_ = false;
  std::vector<bool> reads_step_;

  /// Of the last launch, if there has been one.
  std::optional<job::LaunchRange> range_;
  std::vector<const void*> memory_set_;
};

}  // namespace clyoke::exec
