#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/flags.h"
#include "clyoke/analyzer.h"

// What `check` and `tune` share.
namespace clyoke::cli {

/// The flags that both commands add to those of `run`.
std::vector<Flag> analysis_flags();
Tolerance tolerance_of(const Flags& flags);
std::optional<std::uint64_t> sample_of(const Flags& flags);

/// The devices and the job of one command. It takes charge of signals and of standard output, so it
/// must be made before any thread. A driver may never let go, so it is never destroyed.
class Analysis {
 public:
  /// Ends the process with the status that `command` returns, or with its error.
  [[noreturn]] static void conduct(const Flags& flags, const EngineOptions& devices,
                                   const std::function<int(Analysis&)>& command);

  /// Runs `work` on a thread of its own, and passes on what it throws. A stop signal ends the
  /// process. If a kernel crashes, the work never ends, and this returns what happened.
  std::optional<Finding> supervise(const std::function<void()>& work);
  /// Lets `supervise` name the kernel.
  OnLaunch launch_recorder();

  /// To the real standard output. A kernel's printf goes to standard error.
  void print(const std::string& text) const;

  const Job& job() const { return job_; }
  const RunOptions& run() const { return run_; }
  const Analyzer& analyzer() const { return analyzer_; }

 private:
  Analysis(const Flags& flags, const EngineOptions& devices);

  Job job_;
  RunOptions run_;
  int standard_output_;
  Engine engine_;
  Analyzer analyzer_;
  std::mutex mutex_;
  std::string last_kernel_;
  std::vector<std::string> last_device_;
};

}  // namespace clyoke::cli
