#pragma once

#include <map>
#include <span>
#include <vector>

#include "data/array.h"
#include "exec/prepare/ready_kernel.h"

namespace clyoke::exec {

class DeviceJob;

/// Names and memory that some kernels might be launched with.
struct LaunchCase {
  const job::Scope* scope = nullptr;
  WindowMap windows;
};

/// Gives each kernel its first build: one that will do for all the `cases`.
void build_for(const DeviceJob& job, std::span<ReadyKernel> kernels,
               std::span<const LaunchCase> cases, Occasion occasion);

/// A launch that runs as slices along one dimension.
struct Slicing {
  job::LaunchRange whole;
  unsigned dimension = 0;
};

/// What launches bring back besides their results.
struct LaunchReadback {
  /// Room for a `compiler::Fault`, if anything is checked.
  device::HostMemory fault;
  /// By the buffer of each sum that may wrap: the times that each value has, in its own width.
  std::map<std::size_t, Bytes> carries;
};

/// The launches of some kernels on the same memory: those of a chunk, or of all a loop's steps.
/// Each gets a build of its kernel that checks whatever cannot be proven. One thread at a time may
/// queue them.
class Launches {
 public:
  struct Entry {
    const ReadyKernel* kernel = nullptr;
    KernelVariant* variant = nullptr;
    LaunchFacts facts;
    bool was_rounded_up = false;
    /// The memory that each argument has been set to. Empty before the first launch.
    std::optional<std::vector<const void*>> memory_set;
    /// For a kernel that runs tasks.
    device::Memory frames;
  };

  /// It may build a kernel, so it is not for the feeder's thread. `windows` is for the blocks that
  /// are not persistent.
  Launches(const DeviceJob& job, std::span<const ReadyKernel> kernels, const job::Scope& scope,
           WindowMap windows, Occasion occasion = Occasion::once);
  /// For slices of one kernel's launch. Its build suits any windows that hold what they touch.
  Launches(const DeviceJob& job, const ReadyKernel& kernel, const job::Scope& scope,
           const WindowMap& windows, Occasion occasion, const Slicing& slicing);

  /// Between two calls only `step` may change, and blocks of one size may swap.
  void enqueue(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory);
  /// A kernel that depends on its group must get whole groups.
  void enqueue_slice(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory,
                     std::uint64_t first_id, std::uint64_t ids);

  /// For a kernel that stands in for them all. `place_hidden_memory` comes first.
  const std::vector<Entry>& entries() const { return entries_; }
  void place_hidden_memory(device::Queue& queue);
  void set_hidden_argument(device::Kernel& kernel, unsigned index, compiler::HiddenArgument hidden,
                           const Entry& entry, const job::LaunchRange& range,
                           const job::Scope& scope) const;

  /// Borrows host memory, which may block.
  LaunchReadback make_readback() const;
  void download(device::Queue& queue, const LaunchReadback& readback);
  /// Once the download has ended: throws an AccessFault if a check has failed so far.
  void verify(const LaunchReadback& readback) const;

 private:
  void set_arguments(Entry& entry, const job::Scope& scope, const MemoryMap& memory);
  void set_hidden_arguments(const Entry& entry, const job::LaunchRange& range,
                            const job::Scope& scope) const;

  const DeviceJob& job_;
  Occasion occasion_;
  std::vector<Entry> entries_;
  bool has_fault_ = false;
  std::map<std::size_t, std::uint64_t> carry_sizes_;
  bool is_placed_ = false;
  device::Memory fault_;
  std::map<std::size_t, device::Memory> carries_;
};

}  // namespace clyoke::exec
