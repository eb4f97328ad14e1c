#pragma once

#include <memory>

#include "clyoke/analysis.h"
#include "clyoke/engine.h"

namespace clyoke {

class Interrupt;

/// Finds a job's mistakes and its fastest settings on an Engine's devices. The calls block, read
/// only as much input as they need, write no output, and throw the Errors that a run would.
class Analyzer {
 public:
  /// The Engine must outlast it.
  explicit Analyzer(Engine& engine);

  /// What the compiler can tell of each buffer. It needs no files or values, and opens no device.
  std::vector<BufferPattern> patterns(const Job& job, const RunOptions& run = {}) const;
  /// The same, and what `Engine::complete` gives, where there is no driver. The source is read as
  /// for a CPU whose driver defines no macros.
  static std::vector<BufferPattern> patterns_without_device(const Job& job, const RunOptions& run);
  static Job complete_without_device(const Job& job, const RunOptions& run);
  CheckReport check(const Job& job, const RunOptions& run, const CheckOptions& options = {}) const;
  /// Runs a tiny sample once on the first device, which poses as a CPU or a GPU, in buffers of just
  /// their size. It is for a simulator that watches memory, such as Oclgrind. Pipes are refused.
  Rehearsal rehearse(const Job& job, const RunOptions& run, DeviceType role,
                     std::optional<std::uint64_t> sample = {}) const;
  /// Where the values of one of a check's `rehearsals` differ from a simulator's.
  static std::vector<Finding> compare(const Rehearsal& real, const Rehearsal& simulated,
                                      const Tolerance& tolerance = {});
  /// Keeps the winners in the Engine's cache folder, where runs find them.
  TuneReport tune(const Job& job, const RunOptions& run, const TuneOptions& options = {}) const;

  /// From any thread: makes the call in progress, and later ones, throw ErrorKind::cancelled.
  void cancel() const;

 private:
  std::shared_ptr<exec::Resources> resources_;
  std::shared_ptr<Interrupt> interrupt_;
};

}  // namespace clyoke
