#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

#include "base/descriptor.h"

namespace clyoke {

/// Ends waits on pipes from another thread. Once raised, it stays raised.
class Interrupt {
 public:
  void raise();
  /// Throws ErrorKind::cancelled if raised.
  void throw_if_raised() const;

  /// Waits until `descriptor` is ready for the poll `events`. Throws ErrorKind::cancelled if this
  /// or `other` is raised.
  void wait_for(int descriptor, short events, const Interrupt* other = nullptr) const;

  static constexpr std::chrono::milliseconds watch_period{50};
  /// From now on, the calling thread calls `watcher` about that often while it tests this or waits
  /// on it. So a run on its caller's thread can be stopped from there. Only before other threads
  /// know of this.
  void watch_here(std::function<void()> watcher);

 private:
  void watch_if_due() const;
  /// A descriptor that becomes readable when this is raised. Throws if it has been.
  int event() const;

  mutable std::mutex mutex_;
  /// Made by the first wait, since most runs have none and thousands may be queued.
  mutable Descriptor event_;
  std::atomic<bool> raised_ = false;
  std::thread::id watching_thread_;
  std::function<void()> watcher_;
  mutable std::chrono::steady_clock::time_point next_watch_;
};

}  // namespace clyoke
