#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/journal/identity.h"
#include "exec/monitor.h"
#include "io/file/output_file.h"

namespace clyoke::exec {

/// Keeps a run's checkpoints beside its partial outputs, and publishes those at the end. A thread
/// of its own makes each checkpoint durable, after the bytes that it vouches for. The first
/// output's journal holds the checkpoint; the others' only tie them to the same run.
class Journal {
 public:
  struct Files {
    std::vector<std::shared_ptr<io::OutputFile>> open;
    /// Why they cannot be resumed.
    std::optional<std::string> obstacle;

    void add(const Files& more);
  };

  /// A sweep's own journal refuses a change, so a member's that differs is a leftover.
  enum class Scope : std::uint8_t { run, member };

  /// With `options.resume`, winds the files back to their checkpoint, or throws and leaves them.
  Journal(std::shared_ptr<const Identity> identity, const Files& files, const RunOptions& options,
          Monitor& monitor, Scope scope = Scope::run);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  /// Waits for the checkpoint that is being written.
  ~Journal();

  /// Hands over the checkpoint to go on from, if there is one.
  std::optional<io::Checkpoint> take_resumed() { return std::exchange(resumed_, std::nullopt); }
  /// Call it before writing anything. Until then, a run that fails spares a stopped run's work.
  void begin();
  bool has_begun() const { return has_begun_; }

  /// Whether to `save` now; it then waits a whole interval to say so again. Large checkpoints are
  /// due less often. Throws if the last one could not be written.
  bool is_due(std::uint64_t checkpoint_bytes = 0);
  /// The next checkpoint relies on these published files.
  void rely_on(const std::vector<std::filesystem::path>& paths);
  /// The state must match what has been written to the files.
  void save(io::Checkpoint state);
  /// For a run that stops early: whether it has lasted long enough to `save` once more.
  bool wants_final_checkpoint() const;
  bool has_checkpoint() const { return has_checkpoint_; }

  /// Closes the files, which are complete, and gives them their names. Returns those, and the ones
  /// relied on, that may not be on the disk yet.
  std::vector<std::filesystem::path> publish();

 private:
  using Clock = std::chrono::steady_clock;

  void refuse_writing_to_inputs() const;
  void resume(Scope scope);
  std::optional<io::Checkpoint> read_checkpoint(Scope scope);
  void wait_for_writer();
  void write(io::Checkpoint state, const std::vector<std::uint64_t>& sizes);
  bool is_worth_flushing() const;
  void flush_one_relied();

  std::shared_ptr<const Identity> identity_;
  std::vector<std::shared_ptr<io::OutputFile>> files_;
  /// Those that are not written in place.
  std::vector<io::OutputFile*> kept_;
  Monitor& monitor_;
  std::optional<std::string> obstacle_;
  std::chrono::duration<double> interval_;
  const Clock::time_point began_ = Clock::now();
  Clock::time_point last_due_ = began_;
  std::optional<io::Checkpoint> resumed_;
  bool was_resumed_ = false;
  bool has_begun_ = false;
  bool has_checkpoint_ = false;
  bool has_failed_ = false;
  std::vector<std::filesystem::path> relied_on_;

  // The writer's, while there is one.
  std::vector<std::uint64_t> flushed_;
  std::vector<std::filesystem::path> unflushed_;
  bool are_tied_ = false;
  std::atomic<bool> is_ending_ = false;
  std::future<void> writer_;
};

}  // namespace clyoke::exec
