#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "run/outputs.h"
#include "run/resident/loop.h"

namespace clyoke::run {

/// What a member will give, as the device that runs it has shaped it.
struct MemberShape {
  MemberShape(const Stepper& stepper, const Loop& loop);

  std::shared_ptr<const LoadedJob> job;
  std::uint64_t steps;
  /// The saved buffers, and the result that each makes.
  std::vector<std::size_t> saved;
  std::vector<Result> results;
  /// The buffer of each probe, and the columns of their series, which begin with `step`.
  std::vector<std::size_t> probed;
  std::vector<Result> series;
};

/// The files of one member: its saved buffers, its snapshots and its probes' series. Rival attempts
/// may report the same steps, and the first to do so is heard.
class MemberFiles {
 public:
  /// Opens the files, so that a bad name is found at once.
  MemberFiles(const MemberShape& shape, io::ReadContext context);

  void write_probes(const MemberShape& shape, const Stretch& stretch);
  void write_snapshot(const MemberShape& shape, const Stretch& stretch);
  /// Publishes the files. Returns a warning for each buffer that holds a NaN or an infinity.
  std::vector<std::string> finish(const MemberShape& shape, const Stretch& last);

 private:
  std::unique_ptr<Outputs> open_saved(const MemberShape& shape, const std::string& suffix) const;

  io::ReadContext context_;
  /// The user's options, divided between the saved buffers and the probes.
  std::optional<RunOptions> saving_;
  std::optional<RunOptions> probing_;
  std::vector<Result> opened_for_;
  std::unique_ptr<Outputs> saved_;
  std::unique_ptr<Outputs> series_;
  std::uint64_t probed_steps_ = 0;
  std::uint64_t snapshot_step_ = 0;
};

}  // namespace clyoke::run
