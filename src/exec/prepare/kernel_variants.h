#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "compiler/rewrite.h"
#include "device/program.h"
#include "exec/prepare/task_launcher.h"
#include "job/binding.h"

namespace clyoke::exec {

/// One build of a kernel: as it was written, or rewritten.
struct KernelVariant {
  compiler::Rewrite rewrite;
  device::Kernel kernel;
  /// With the limits of this build, which may be lower than the original's.
  job::BoundKernel bound;
  std::vector<compiler::HiddenArgument> hidden;
  /// Set if it runs tasks.
  std::shared_ptr<TaskLauncher> tasks;
  /// Why it has no widened form on a CPU, or why it is not repeatable after all.
  std::string obstacle;
};

bool changes_nothing(const compiler::Rewrite& rewrite);
/// Adds to `rewrite` what `more` asks for.
void extend(compiler::Rewrite& rewrite, const compiler::Rewrite& more);

/// The builds of one kernel on one device. A build takes as long as thousands of chunks, so there
/// should be just the one that was foreseen. Any thread may use it.
class KernelVariants {
 public:
  using Build = std::function<KernelVariant(const compiler::Rewrite&)>;

  /// `watched` is every access that a launch may want checked.
  KernelVariants(Build build, std::vector<std::uint32_t> watched)
      : build_(std::move(build)), watched_(std::move(watched)) {}

  /// The earliest that does all that is `needed`. If there is none, this builds one. A check that
  /// was not foreseen brings all the others with it, so that it is the last to cost a build.
  KernelVariant& covering(const compiler::Rewrite& needed);
  /// What that last gave, or null.
  const KernelVariant* latest() const { return latest_; }

 private:
  KernelVariant* find(const compiler::Rewrite& needed);

  Build build_;
  std::vector<std::uint32_t> watched_;
  std::mutex mutex_;
  /// Each does all that the one before does, but may be for another work-group.
  std::deque<KernelVariant> variants_;
  std::atomic<KernelVariant*> latest_ = nullptr;
};

}  // namespace clyoke::exec
