#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "device/queue.h"
#include "exec/prepare/access_proof.h"
#include "exec/prepare/kernel_variants.h"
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

/// Which launches of a kernel are meant.
enum class Occasion : std::uint8_t {
  /// The one under a scope.
  once,
  /// The same, as if its `if` held.
  regardless,
  /// Those under a scope with any `step`.
  every_step
};

/// A job's entry on one device: what each of its launches needs, and the builds that give it that.
/// Any thread may use it once `foresee` has returned.
class ReadyKernel {
 public:
  ReadyKernel(const job::Plan& plan, job::BoundKernel bound, const device::Info& device,
              bool is_checked, KernelVariants::Build build);

  /// With the limits of its first build.
  const job::BoundKernel& bound() const { return bound_; }
  std::vector<job::BufferArgument> buffer_arguments() const;
  /// Nothing if it would not run.
  std::optional<job::LaunchRange> range(const job::Scope& scope) const {
    return range(scope, bound_);
  }
  std::optional<job::LaunchRange> range(const job::Scope& scope,
                                        const job::BoundKernel& build) const {
    return job::launch_range(build, scope, target_, user_local_);
  }
  /// Whether the range, or having one at all, depends on the step.
  bool range_reads_step() const { return size_reads_step_ || condition_reads_step_; }

  /// Nothing if it would not run. The range suits the limits of `build`.
  std::optional<LaunchFacts> facts(const job::Scope& scope, const WindowMap& windows,
                                   Occasion occasion, const job::BoundKernel& build) const;
  Doubts doubts(const LaunchFacts& launch) const { return proof_->doubts(launch); }
  /// Nothing if the driver is to run its work-items. `range` is empty if it varies.
  std::optional<compiler::TaskRequest> tasks_for(const std::optional<job::LaunchRange>& range,
                                                 const job::Scope& scope) const;

  bool sees_group() const { return sees_group_; }
  /// For a kernel whose work-items are the driver's. Timing then decides how it runs, which must
  /// not show in its results.
  bool may_be_fused(const std::optional<job::LaunchRange>& range) const;
  bool has_fusable_device() const { return has_fusable_device_; }

  /// For a CPU.
  KernelReport report() const;

  /// Makes the first build.
  void foresee(const compiler::Rewrite& needed);
  /// Blocks if that takes another build.
  KernelVariant& variant(const compiler::Rewrite& needed) const {
    return variants_->covering(needed);
  }

 private:
  void describe_arguments(const job::Scope& scope, const WindowMap& windows, Occasion occasion,
                          LaunchFacts& launch) const;

  job::BoundKernel bound_;
  job::Target target_;
  std::optional<std::size_t> user_local_;
  WideningChoice widening_;
  bool sees_group_ = false;
  bool has_fusable_device_ = false;
  bool size_reads_step_ = false;
  bool condition_reads_step_ = false;
  std::unique_ptr<AccessProof> proof_;
  std::unique_ptr<KernelVariants> variants_;
};

}  // namespace clyoke::exec
