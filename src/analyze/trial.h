#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyze/gatherer.h"
#include "analyze/guards.h"
#include "exec/stream/layout.h"

namespace clyoke::analyze {

struct Conditions {
  /// Empty takes what a run would.
  std::optional<exec::Tuning> tuning;
  std::uint64_t forced_group = 0;
  /// Empty gives plain buffers, with no guard zones.
  std::optional<Poison> poison = Poison();
  /// Also poisons the outputs for which `starts_as_zeros` holds.
  bool poisons_every_output = false;
  OnLaunch on_launch;
};

/// Whether a kernel may leave parts of this output alone: it starts as zeros, or it holds structs,
/// which have padding.
bool starts_as_zeros(const job::Buffer& output);

/// A write outside a buffer, and the launch that made it.
struct StrayWrite {
  Overrun overrun;
  std::string kernel;
  /// The launch had more work-items than the job asked for.
  bool was_rounded_up = false;
};

/// How a device can take a stream, in records.
struct ChunkRules {
  std::uint64_t first = 1;
  std::uint64_t largest = 1;
  exec::Multiple multiple;

  /// What the size of every chunk must be a multiple of.
  std::uint64_t step() const { return multiple.is_required ? multiple.records : 1; }
};

/// A job on one device, which runs a sample one command after another and watches its memory.
class Trial {
 public:
  /// Blocks for the build and the setup kernels.
  Trial(const Workload& workload, std::shared_ptr<device::Device> device, Conditions conditions);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  const exec::DeviceJob& job() const { return *job_; }
  ChunkRules chunk_rules() const;

  Answers run(const Sample& sample);
  /// The seconds that the kernels take over it, or a loop with its launches. It watches nothing.
  double time(const Sample& sample);

  /// The first on each side of each buffer.
  const std::vector<StrayWrite>& stray_writes() const { return stray_writes_; }
  std::vector<Spot> spots() const { return guards_->spots(); }
  std::uint64_t steps_done() const { return steps_done_; }
  /// Whether a kernel that fixes no work-group size has run with the tuned one.
  bool used_tuned_group() const { return used_tuned_group_; }

 private:
  void set_up();

  device::Memory allocate(device::Queue& queue, const job::BufferPart& part, std::uint64_t size);
  void launch_watched(device::Queue& queue, exec::ReadyKernel& kernel, const job::Scope& scope,
                      const exec::MemoryMap& memory);
  std::vector<std::byte> download(const device::Memory& memory, std::uint64_t size);

  exec::MemoryMap place(const exec::Layout& layout, const exec::Chunk& chunk);
  Answers run_chunks(const Sample& sample);
  double time_chunks(const Sample& sample);

  /// Returns the buffers as they are named after the last step.
  exec::MemoryMap run_steps(std::uint64_t most, bool is_timed);
  bool has_converged(const job::Scope& step, const exec::MemoryMap& memory);
  Answers run_loop(std::uint64_t most_steps);

  const Workload& workload_;
  std::shared_ptr<device::Device> device_;
  Conditions conditions_;
  std::shared_ptr<device::Queue> queue_;
  std::optional<Guards> guards_;
  std::optional<exec::DeviceJob> job_;
  /// A resident job's state is no longer as its setup left it.
  bool is_spent_ = false;
  std::vector<StrayWrite> stray_writes_;
  std::uint64_t steps_done_ = 0;
  bool used_tuned_group_ = false;
};

}  // namespace clyoke::analyze
