#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyze/answers.h"
#include "analyze/guards.h"
#include "exec/iterate/loop.h"
#include "exec/stream/device_chunk.h"

namespace clyoke::analyze {

/// A write outside a buffer, and the launch that made it.
struct StrayWrite {
  Overrun overrun;
  std::string kernel;
  /// The launch had more work-items than the job asked for.
  bool was_rounded_up = false;
};

struct Conditions {
  /// Empty takes what a run would.
  std::optional<exec::Tuning> tuning;
  std::uint64_t forced_group = 0;
  exec::Checks checks = exec::Checks::as_asked;
  /// Empty gives plain buffers, with no guard zones.
  std::optional<Poison> poison = Poison();
  /// Also poisons the outputs for which `starts_as_zeros` holds.
  bool poisons_every_output = false;
  OnLaunch on_launch;
  /// Told of the first on each side of each block. If it throws, the trial ends.
  std::function<void(const StrayWrite&)> on_stray_write = [](const StrayWrite&) {};
};

/// Whether a kernel may leave parts of this output alone: it starts as zeros, or it holds structs,
/// which have padding.
bool starts_as_zeros(const job::Buffer& output);

/// How a device can take a stream, in records.
struct ChunkRules {
  std::uint64_t first = 1;
  std::uint64_t largest = 1;
  exec::Multiple multiple;
  /// The most work-items of a kernel whose range is the same for any chunk, or 0.
  std::uint64_t fixed_range = 0;

  /// What the size of every chunk must be a multiple of.
  std::uint64_t step() const { return multiple.is_required ? multiple.records : 1; }
};

/// A job on one device, which runs a sample as a run would: its chunks as DeviceChunks, or its
/// steps through the Loop. It observes them, to lay guard zones and inspect those after a launch.
/// Since that blocks, it uses a queue of its own in place of the device's feeder.
class Trial : exec::Observer, exec::StepSubmitter {
 public:
  /// Blocks for the build and the setup kernels.
  Trial(const Workload& workload, std::shared_ptr<device::Device> device, Conditions conditions);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  const exec::DeviceJob& job() const { return stepper_ ? stepper_->job() : *stream_job_; }
  ChunkRules chunk_rules() const;

  /// Joins the chunks' results as a run would, and throws ErrorKind::result where a run would.
  Answers run(const Sample& sample);
  /// The seconds that the kernels take over it, or a loop with its launches. It watches nothing.
  double time(const Sample& sample);

  std::vector<Spot> spots() const { return guards_.spots(); }
  std::uint64_t steps_done() const { return steps_done_; }
  /// Whether a kernel that fixes no work-group size has run with the tuned one.
  bool used_tuned_group() const { return used_tuned_group_; }

 private:
  device::Memory allocate(device::Queue& queue, const job::BufferPart& part,
                          std::uint64_t size) override;
  void before_launch(const exec::Launch& launch) override;
  void after_launch(device::Queue& queue, const exec::Launch& launch) override;
  std::uint64_t next_length(std::uint64_t step) override;
  std::future<void> submit(std::shared_ptr<const exec::StepBatch> batch) override;

  void set_up();
  exec::DeviceChunk lay_out(const exec::Chunk& chunk);
  /// Returns the last batch.
  std::shared_ptr<const exec::StepBatch> run_loop(std::uint64_t most_steps, bool is_timed);
  /// The first from `step` on whose launches are watched.
  std::uint64_t next_watched(std::uint64_t step) const;

  const Workload& workload_;
  std::shared_ptr<device::Device> device_;
  Conditions conditions_;
  std::shared_ptr<device::Queue> queue_;
  Guards guards_;
  /// One of these holds the job.
  std::optional<exec::DeviceJob> stream_job_;
  std::optional<exec::Stepper> stepper_;
  /// A resident job's state is no longer as its setup left it.
  bool is_spent_ = false;
  bool is_timed_ = false;
  bool is_watching_ = true;
  std::uint64_t most_steps_ = 0;
  std::uint64_t steps_done_ = 0;
  bool used_tuned_group_ = false;
};

}  // namespace clyoke::analyze
