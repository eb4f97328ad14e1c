#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "clyoke/error.h"
#include "clyoke/report.h"
#include "exec/refusals.h"

namespace clyoke::exec {

/// How a run ended, for any number of threads to wait on.
class Completion {
 public:
  /// True for the first caller only, who must then set the end. So a run that is still waiting for
  /// its turn can be ended by whoever cancels it.
  bool claim() { return !is_claimed_.exchange(true); }
  void set(Report report);
  void set(const Error& error);

  void wait() const;
  bool wait_for(std::chrono::milliseconds time) const;
  /// Waits, and then returns the report or throws the error.
  Report get() const;

 private:
  void announce();

  std::atomic<bool> is_claimed_ = false;
  std::atomic<bool> has_ended_ = false;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  Report report_;
  std::optional<ErrorCopy> failure_;
};

}  // namespace clyoke::exec
