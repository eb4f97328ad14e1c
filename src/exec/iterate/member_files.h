#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/iterate/loop.h"
#include "exec/iterate/outcomes.h"
#include "exec/output/outputs.h"

namespace clyoke::exec {

/// What a member will give, as one attempt has shaped it. Tuning can make it differ between rivals.
struct MemberShape {
  MemberShape(const Stepper& stepper, const Loop& member_loop);

  const DeviceJob& job;
  const job::Plan& plan;
  const Loop& loop;
  /// The result that each saved buffer makes.
  std::vector<Result> results;
  const std::vector<Probe>& probes;
  /// The columns of the probes' series, which begin with `step`.
  std::vector<Result> series;
  std::uint64_t state_bytes = 0;
};

/// The files of one member: its saved buffers, its snapshots, its probes' series and its journal.
/// Rival attempts may report the same steps, and the first to do so counts.
class MemberFiles {
 public:
  /// Opens the files, so that a bad name is found at once.
  MemberFiles(const MemberShape& shape, const Members& members, Monitor& monitor,
              io::ReadContext context);

  /// Null unless it is resumed.
  const std::shared_ptr<const LoopStart>& start() const { return start_; }

  /// Writes what the batch has brought back. Returns whether its attempt should make a checkpoint,
  /// while so many members run.
  bool take(const MemberShape& shape, const StepBatch& batch, std::size_t live_members);
  /// Publishes the files, and warns of each buffer that holds a NaN or an infinity.
  MemberOutcome finish(const MemberShape& shape, const LoopEnd& end);

 private:
  void divide_outputs(const MemberShape& shape);
  std::unique_ptr<Outputs> open_saved(const MemberShape& shape, const std::string& suffix,
                                      const Outputs* earlier = nullptr) const;
  void write_probes(const MemberShape& shape, const StepBatch& batch);
  void write_snapshot(const MemberShape& shape, const StepBatch& batch);

  io::ReadContext context_;
  /// The user's options, divided between the saved buffers and the probes.
  std::optional<RunOptions> saving_;
  std::optional<RunOptions> probing_;
  std::vector<Result> opened_for_;
  std::unique_ptr<Outputs> saved_;
  std::unique_ptr<Outputs> series_;
  std::optional<Journal> journal_;
  std::shared_ptr<const LoopStart> start_;
  std::uint64_t furthest_step_ = 0;
  std::uint64_t probed_steps_ = 0;
  std::uint64_t snapshot_step_ = 0;
  std::uint64_t checkpoint_step_ = 0;
};

}  // namespace clyoke::exec
