#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "compiler/rewrite.h"
#include "compiler/tasks.h"
#include "device/device.h"
#include "exec/prepare/widening.h"
#include "io/file/cache_file.h"
#include "job/launch_range.h"

namespace clyoke::exec {

/// The units of a range, each of that shape, with one to a task.
compiler::TaskPlan plan_units(const job::LaunchRange& range, compiler::GroupSize shape);

/// Launches a kernel that runs tasks (`compiler/tasks.h`). If it has two forms, this has some tasks
/// timed in each, and keeps the timings from run to run. The device picks the winner itself, so
/// even a single launch gains.
class TaskLauncher {
 public:
  TaskLauncher(std::shared_ptr<device::Device> device, const compiler::RewrittenKernel& kernel,
               std::optional<compiler::GroupSize> group, std::size_t own_arguments);

  /// All other arguments are set. `frames` starts empty, and must last until the launch has ended.
  /// One thread at a time may call it.
  void launch(device::Queue& queue, device::Kernel& kernel, const job::LaunchRange& range,
              device::Memory& frames);
  /// For a fused kernel, which reads the form to run from `record`.
  compiler::TaskPlan plan_within_launch(const job::LaunchRange& range) const;
  /// Saves the timings if they have a new winner. Any thread may call it.
  void remember();

  std::uint32_t lanes() const { return forms_.lanes; }
  /// How many times faster the widened form was in launches like the latest, if that is known.
  std::optional<double> gain() const;
  bool is_widened_form_used() const;

 private:
  /// One record for each power of two by which a launch's units fall short of filling the lanes.
  using Records = std::array<compiler::FormTimings, 7>;

  compiler::TaskPlan plan_for(const job::LaunchRange& range) const;
  void plan_timing(compiler::TaskPlan& plan, std::uint64_t tasks);
  compiler::FormTimings timings(std::uint32_t record) const;
  /// A bit for each record that is settled, and another for its winner.
  std::uint32_t verdicts() const;

  std::shared_ptr<device::Device> device_;
  compiler::TaskForms forms_;
  std::optional<compiler::GroupSize> group_;
  unsigned plan_argument_;
  bool is_forced_ = widening() == Wish::always;

  /// The `Records`. Kernels write them in place while the host looks on.
  device::HostMemory records_;
  device::Memory shared_records_;
  io::CacheFile file_;
  std::atomic<std::uint32_t> saved_verdicts_ = 0;
  std::atomic<std::uint32_t> latest_record_ = 0;
  std::uint32_t tasks_launched_ = 0;
};

}  // namespace clyoke::exec
