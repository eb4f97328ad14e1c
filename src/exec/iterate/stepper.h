#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "exec/prepare/device_job.h"

namespace clyoke::exec {

/// One element of a state buffer, recorded after every step.
struct Probe {
  /// Reads text such as "tissue_v[15,0]". Throws ErrorKind::arguments.
  Probe(const std::string& text, const DeviceJob& job);

  /// The text without its spaces.
  std::string name;
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
  std::size_t size = 0;
};

/// Copies of buffers on the host, by the buffer's index.
using HostCopies = std::map<std::size_t, device::HostMemory>;

struct FusedBatch;

/// Steps that are queued together, and what comes back after them.
struct StepBatch {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// The finish kernels run at its end.
  bool is_final = false;
  /// For each probe, its values after each of the steps.
  std::vector<device::HostMemory> probed;
  HostCopies copies;
  /// For a checkpoint: every buffer that is not a table.
  HostCopies state;
  /// What buffers are set to before its first step.
  std::map<std::size_t, Bytes> restored;
  /// The loop's time up to its end.
  double stepping_s = 0;
  LaunchReadback checks;
  /// Set if it runs as one launch, which may end early.
  std::shared_ptr<const FusedBatch> fused;

  /// What it brings back under a name that is swapped then belongs to no step.
  void cut_short(std::uint64_t step) {
    end = step;
    state.clear();
  }
};

/// A resident job on one device. In a step it resets buffers, launches the kernels, swaps buffers
/// and records the probes. It only queues commands, and never waits.
class Stepper {
 public:
  static constexpr std::uint64_t longest_batch = 512;
  static constexpr std::uint64_t longest_fused_batch = 8192;
  using Swaps = std::vector<std::pair<job::BufferPart, job::BufferPart>>;

  /// Blocks for the build and the setup kernels.
  Stepper(std::shared_ptr<device::Device> device, std::shared_ptr<const job::Plan> plan,
          Overrides overrides = {});
  /// Goes on with the buffers of an idle `earlier` one, under other parameters. It has no probes.
  Stepper(const Stepper& earlier, std::shared_ptr<const job::Plan> plan);

  const DeviceJob& job() const { return job_; }
  const std::vector<Probe>& probes() const { return probes_; }
  /// Only while no batch is queued. Throws ErrorKind::arguments, and then changes nothing.
  void set_probes(const std::vector<std::string>& texts);
  /// The bytes in each buffer that is not a table, by its index.
  const std::map<std::size_t, std::uint64_t>& state_sizes() const { return state_sizes_; }
  /// The most work-items in a launch of the first step.
  std::uint64_t widest_launch() const { return widest_launch_; }

  /// A batch with host memory for the probes and for copies of `buffers`.
  std::shared_ptr<StepBatch> make_batch(std::uint64_t begin, std::uint64_t end,
                                        const std::vector<std::size_t>& buffers) const;
  /// A batch of no steps after `steps`, which runs the finish kernels.
  std::shared_ptr<StepBatch> make_final_batch(std::uint64_t steps,
                                              const std::vector<std::size_t>& buffers) const;
  /// Makes a batch bring back the whole state.
  void request_state(StepBatch& batch) const;
  /// Batches must be queued in order, on one queue, by one thread.
  void enqueue(device::Queue& queue, const StepBatch& batch);
  /// Once it has ended, and before anything is made of it: throws if one of its checks failed.
  void verify(const StepBatch& batch) const;

  /// What a step consists of, for a fused kernel that does the same.
  const Launches& launches() const { return steps_; }
  Launches& launches() { return steps_; }
  const std::vector<std::size_t>& resets() const { return resets_; }
  const Swaps& swaps() const { return swaps_; }
  const device::Memory& series(std::size_t probe) const { return series_[probe]; }
  /// For the last batch that was queued, once it has ended.
  void end_early(StepBatch& batch, std::uint64_t step);

 private:
  void read_loop();
  void read_resets_and_swaps(const job::LoopSpec& loop);
  device::HostMemory room_for(std::size_t buffer) const;
  /// After that many steps, each buffer has its first name again.
  std::uint64_t swap_period() const;
  void swap_buffers(std::uint64_t steps);
  void enqueue_step(device::Queue& queue, std::uint64_t step, std::uint64_t row);

  DeviceJob job_;
  job::Scope scope_{&job_.scope()};
  /// As the buffers are named after the steps that have been queued.
  MemoryMap memory_ = job_.persistent();
  Launches steps_{job_, job_.run_kernels(), job_.scope(), {}, Occasion::every_step};
  Launches finish_{job_, job_.finish_kernels(), job_.scope(), {}, Occasion::every_step};
  std::map<std::size_t, std::uint64_t> state_sizes_;
  std::vector<std::size_t> resets_;
  Swaps swaps_;
  std::vector<Probe> probes_;
  /// For each probe, room for one batch's values.
  std::vector<device::Memory> series_;
  std::uint64_t widest_launch_ = 1;
};

}  // namespace clyoke::exec
