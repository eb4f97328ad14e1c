#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "clyoke/error.h"
#include "device/device.h"
#include "exec/prepare/job_program.h"
#include "exec/prepare/launches.h"
#include "exec/prepare/tuning.h"
#include "exec/stream/chunk_costs.h"
#include "job/plan.h"

namespace clyoke::exec {

/// Whether accesses that cannot be proven are checked as the kernels run.
enum class Checks : std::uint8_t { as_asked, always, never };

/// The job's buffers do not fit the device, though a part of each might.
struct TooLarge : Error {
  explicit TooLarge(const Error& cause) : Error(cause) {}
};

/// A buffer's `fill` and `set`.
struct Filling {
  /// Uploads read it later, so it must last.
  void enqueue(device::Queue& queue, const device::Memory& memory, const Window& window) const;

  std::uint64_t size = 0;
  std::vector<std::byte> pattern;
  /// By their offset.
  std::map<std::uint64_t, std::vector<std::byte>> exceptions;
};

/// How `check`, `tune` and a split run make a job differ from that of a plain run.
struct Overrides {
  /// Takes the place of what `tune` has kept.
  std::optional<Tuning> tuning;
  /// A work-group size to use however few the work-items, or 0.
  std::uint64_t forced_group = 0;
  Checks checks = Checks::as_asked;
  /// It must outlive the job.
  Observer* observer = nullptr;
  /// Takes the place of the program as this device would get it.
  std::shared_ptr<const compiler::Analysis> analysis;
  /// For a job whose buffers lie elsewhere, this takes the place of placing them and of running the
  /// setup kernels. The later kernels are built for the windows that it returns, if there are any.
  std::function<WindowMap(const DeviceJob&, std::span<const ReadyKernel>, job::Scope&)>
      set_up_elsewhere;
};

/// A job on one device: built, with its persistent buffers in place and its setup kernels run.
class DeviceJob {
 public:
  /// Blocks until all that is done. Throws if this device cannot run the job.
  DeviceJob(std::shared_ptr<device::Device> device, std::shared_ptr<const job::Plan> plan,
            Overrides overrides = {});
  /// The same resident job under other parameters, which must leave its buffers and its program as
  /// they are. It takes `memory` for its persistent buffers, and runs no setup kernel.
  DeviceJob(const DeviceJob& earlier, std::shared_ptr<const job::Plan> plan, MemoryMap memory);
  DeviceJob(const DeviceJob&) = delete;
  DeviceJob& operator=(const DeviceJob&) = delete;

  device::Device& device() const { return *device_; }
  const std::shared_ptr<device::Device>& shared_device() const { return device_; }
  Observer* observer() const { return overrides_.observer; }
  const compiler::Analysis& analysis() const { return *analysis_; }
  const job::Plan& plan() const { return *plan_; }
  /// The job's scope, with this device's tuning values and what its setup kernels found.
  const job::Scope& scope() const { return scope_; }
  /// The same under another plan of the job. Throws if the job's bounds or `require` rule it out.
  job::Scope scope_under(const job::Plan& plan) const;
  const std::vector<job::BoundKernel>& setup_entries() const { return setup_entries_; }
  const std::vector<ReadyKernel>& run_kernels() const { return run_kernels_; }
  const std::vector<ReadyKernel>& finish_kernels() const { return finish_kernels_; }
  /// How the run kernels have run so far. Empty unless the device is a CPU.
  std::vector<KernelReport> kernel_reports() const;

  /// Tables and the scratch of setup kernels, and every buffer of a resident job.
  const MemoryMap& persistent() const { return persistent_; }
  const WindowMap& persistent_windows() const { return persistent_windows_; }
  std::uint64_t persistent_bytes() const { return persistent_bytes_; }
  /// For a stream job.
  const ChunkCosts& chunk_costs() const { return *chunk_costs_; }

  /// Of a persistent buffer, in elements.
  Shape shape(std::size_t buffer) const;
  std::uint64_t bytes_in(std::size_t buffer) const;

  /// Whether a kernel after the setup takes `part`, and whether one may write it.
  bool is_taken(const job::BufferPart& part) const { return taken_.contains(part); }
  bool is_written(const job::BufferPart& part) const { return is_taken(part) && taken_.at(part); }

  /// The most bytes that the device allows in `part`, given how the kernels take it.
  std::uint64_t size_limit(const job::BufferPart& part) const;
  /// Throws, with the numbers, if `size` is above that.
  void check_size(const job::BufferPart& part, std::uint64_t size, ErrorKind kind) const;

  /// The scratch of one value that a setup kernel may write, which becomes a name.
  std::vector<std::size_t> values_found_by(const ReadyKernel& setup_kernel) const;

  Filling filling_of(std::size_t index) const;
  /// Queues a buffer's `fill` and `set`.
  void enqueue_fill(device::Queue& queue, std::size_t buffer, const device::Memory& memory) const;

 private:
  void prepare(const Tuning& tuning);
  bool prepare_as_tuned();
  std::vector<ReadyKernel> bind(job::Stage stage, const JobProgram& program);
  void build(std::span<ReadyKernel> kernels, std::span<const LaunchCase> cases, Occasion occasion);
  void build_later_kernels();
  void run_setup_kernel(device::Queue& queue, ReadyKernel& kernel);
  void set_up(device::Queue& queue, std::span<ReadyKernel> kernels);
  void place(device::Queue& queue, const job::BufferPart& part);
  void reserve(const job::BufferPart& part, std::uint64_t size);
  void allocate(device::Queue& queue, const job::BufferPart& part, std::uint64_t size);
  void learn_from(device::Queue& queue, const ReadyKernel& setup_kernel);

  std::shared_ptr<device::Device> device_;
  std::shared_ptr<const job::Plan> plan_;
  Overrides overrides_;
  /// What the scope was made with.
  Tuning tuning_;
  job::Scope scope_;
  std::shared_ptr<const compiler::Analysis> analysis_;
  std::vector<job::BoundKernel> setup_entries_;
  std::vector<ReadyKernel> run_kernels_;
  std::vector<ReadyKernel> finish_kernels_;
  std::map<job::BufferPart, bool> taken_;
  /// The parts that some kernel takes in constant memory.
  std::set<job::BufferPart> constants_;
  MemoryMap persistent_;
  WindowMap persistent_windows_;
  std::uint64_t persistent_bytes_ = 0;
  std::map<std::size_t, Filling> fillings_;
  std::optional<ChunkCosts> chunk_costs_;
};

/// Throws if a buffer holds doubles and the device has none.
void check_precision(const job::Plan& plan, const device::Info& device);

/// The bytes that are repeated over a fresh buffer: its `fill`, a zero, or none for `no_init`.
std::vector<std::byte> fill_pattern(const job::Buffer& buffer, const job::Scope& scope);

/// Waits for the commands that `enqueue` queues. It does so even if that throws, since they may use
/// memory that is about to be freed.
std::vector<device::Interval> run_and_wait(device::Queue& queue,
                                           const std::function<void()>& enqueue);

}  // namespace clyoke::exec
