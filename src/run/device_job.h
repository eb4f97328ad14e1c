#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "clyoke/error.h"
#include "device/device.h"
#include "job/binding.h"
#include "run/compile.h"
#include "run/loaded_job.h"

namespace clyoke::run {

using MemoryMap = std::map<job::BufferPart, device::Memory>;

/// A job's entry with a kernel object of its own.
struct ReadyKernel {
  job::BoundKernel bound;
  device::Kernel kernel;
};

/// A job on one device: built, with its tables uploaded and its setup kernels run.
class DeviceJob {
 public:
  /// Blocks until all that is done. Throws if this device cannot run the job.
  DeviceJob(std::shared_ptr<device::Device> device, std::shared_ptr<const LoadedJob> job);
  DeviceJob(const DeviceJob&) = delete;
  DeviceJob& operator=(const DeviceJob&) = delete;

  device::Device& device() const { return *device_; }
  const LoadedJob& job() const { return *job_; }
  /// The job's scope, with this device's tuning values and what its setup kernels found.
  const job::Scope& scope() const { return scope_; }
  const std::vector<ReadyKernel>& run_kernels() const { return run_kernels_; }

  /// Whether `part` is a table, or scratch that setup kernels filled.
  bool is_lasting(const job::BufferPart& part) const { return lasting_.contains(part); }
  /// The most bytes that the device allows in `part`, given how the kernels take it.
  std::uint64_t size_limit(const job::BufferPart& part) const;
  /// Throws, with the numbers, if `size` is above that.
  void check_size(const job::BufferPart& part, std::uint64_t size, ErrorKind kind) const;
  bool is_taken(const job::BufferPart& part) const { return taken_.contains(part); }
  /// Whether a run kernel takes `part` through a pointer that is not const.
  bool is_written(const job::BufferPart& part) const;

  /// Queues the run kernels, with `memory` for the buffers that do not last. One thread at a time.
  void enqueue_run_kernels(device::Lane& lane, const job::Scope& scope, const MemoryMap& memory);

 private:
  void check_precision() const;
  std::vector<ReadyKernel> bind(job::Stage stage, const Compiled& compiled);
  void add_lasting(const job::BufferPart& part, std::uint64_t size);
  void set_up(std::vector<ReadyKernel> kernels);
  void run_setup_kernel(device::Lane& lane, ReadyKernel& kernel);
  void launch(device::Lane& lane, ReadyKernel& kernel, const job::Scope& scope,
              const MemoryMap& memory) const;

  std::shared_ptr<device::Device> device_;
  std::shared_ptr<const LoadedJob> job_;
  job::Scope scope_;
  std::vector<ReadyKernel> run_kernels_;
  /// The parts that run kernels take, and whether any may write them.
  std::map<job::BufferPart, bool> taken_;
  /// The parts that some kernel takes in constant memory.
  std::set<job::BufferPart> constants_;
  MemoryMap lasting_;
  std::uint64_t lasting_bytes_ = 0;
};

/// The bytes that a buffer's `fill` repeats, or none if it has no fill.
std::vector<std::byte> fill_pattern(const job::Buffer& buffer, const job::Scope& scope);

}  // namespace clyoke::run
