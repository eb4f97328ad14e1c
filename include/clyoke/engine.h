#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "clyoke/device_info.h"
#include "clyoke/engine_options.h"
#include "clyoke/error.h"
#include "clyoke/job.h"
#include "clyoke/report.h"
#include "clyoke/run_options.h"
#include "clyoke/simulation.h"

namespace clyoke {

namespace exec {
class Resources;
}  // namespace exec

/// The program's: $CLYOKE_CACHE, or else `clyoke` in $XDG_CACHE_HOME or in ~/.cache.
std::string usual_cache_folder();

/// A handle on a run. Copies share the run, and any thread may use them. Dropping the last one
/// cancels it, and then waits until it has let go of the caller's memory and receivers.
class [[nodiscard]] Run {
 public:
  /// Waits for the end. Throws the Error that ended it, if one did.
  Report wait() const;
  /// Whether it has ended within `time`.
  bool wait_for(std::chrono::milliseconds time) const;
  Progress progress() const;
  /// Asks it to end with ErrorKind::cancelled and to leave no output file.
  void cancel() const;

 private:
  friend class Engine;
  struct State;
  explicit Run(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

/// Owns the selected devices, and keeps their built programs and memory from run to run. Devices
/// open when a run first needs them.
class Engine {
 public:
  explicit Engine(const EngineOptions& options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  /// Cancels the runs in progress, waits a few seconds at most for drivers, then abandons them.
  ~Engine();

  /// Every device of this machine.
  static std::vector<DeviceInfo> all_devices();
  /// A sentence for each driver that is registered, but does not load or has no platform.
  static std::vector<std::string> driver_failures();
  /// The selected devices.
  std::vector<DeviceInfo> devices() const;

  /// Returns at once. Any thread may call it, and every failure comes out of `Run::wait`.
  Run submit(const Job& job, RunOptions options);
  /// Waits for the end instead. From memory to memory it directs the run on the calling thread,
  /// which is quicker for small ones. If the `watcher` throws, that cancels the run and comes out
  /// of here.
  Report run(const Job& job, RunOptions options, const Watcher& watcher = {});

  /// Builds a resident job and runs its setup kernels, on a GPU if one can. Blocks.
  Simulation start(const Job& job, const RunOptions& options = {}, const Watcher& watcher = {});

  /// Compiles a bare kernel to learn what it takes. `kernel` picks among several in the file.
  /// Any other job comes back as it is.
  Job complete(const Job& job, const std::string& kernel = "");
  /// The same as a run with those options would see it, `-D` and `-I` included.
  Job complete(const Job& job, const RunOptions& options);

 private:
  friend class Analyzer;
  friend struct mpi::Access;

  std::shared_ptr<exec::Resources> resources_;
};

}  // namespace clyoke
