#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "clyoke/device_info.h"
#include "clyoke/error.h"
#include "clyoke/job.h"
#include "clyoke/report.h"
#include "clyoke/run_options.h"

namespace clyoke {

namespace run {
class Monitor;
class Resources;
}  // namespace run

/// Which devices to use. The first three members match the command-line options with their names.
struct EngineOptions {
  std::string platform;
  std::string device;
  /// 0 uses every core.
  std::uint32_t cpu_threads = 0;
  /// Where to remember the devices' rates, so that a short run need not open a device that would
  /// not pay for itself. If this is empty, or `device` names some, all the selected ones start.
  std::string cache_folder;
};

/// A run in progress. It goes on if the handle is dropped.
class Run {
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
  Run(std::shared_ptr<run::Monitor> monitor, std::shared_future<Report> end);

  std::shared_ptr<run::Monitor> monitor_;
  std::shared_future<Report> end_;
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
  /// The selected devices.
  std::vector<DeviceInfo> devices() const;

  Run submit(const Job& job, RunOptions options);

  /// Compiles a bare kernel to learn what it takes. `kernel` picks among several in the file.
  Job complete(const Job& bare, const std::string& kernel);

 private:
  friend class Analyzer;

  std::shared_ptr<run::Resources> resources_;
};

}  // namespace clyoke
