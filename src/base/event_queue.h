#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/spin.h"

namespace clyoke {

/// Carries events from any thread to the one that directs a run, which therefore needs no locks.
/// Senders share ownership, since events can come after the run has ended; they are then dropped.
class EventQueue : public std::enable_shared_from_this<EventQueue> {
 public:
  /// Gets the time at which it was posted, in seconds.
  using Handler = std::function<void(double)>;

  void post(Handler handler) {
    {
      const std::scoped_lock lock(mutex_);
      if (closed_) return;
      waiting_.emplace_back(now(), std::move(handler));
      has_events_ = true;
    }
    arrived_.notify_one();
  }

  /// A function that any thread may call, and that has `handler` called here with the same
  /// arguments and the time. So `handler` may name what the run owns.
  template <class Function>
  auto relay(Function handler) {
    return [self = shared_from_this(), handler = std::move(handler)](auto... arguments) {
      self->post([handler, ... held = std::move(arguments)](double time) mutable {
        handler(std::move(held)..., time);
      });
    };
  }

  /// Spins for a moment on events that are about to come.
  void expect_events() const {
    spin_until([this] { return has_events_.load(); });
  }

  /// Waits up to `patience` for events and handles them all. Returns a time that is no earlier than
  /// any handled, and no later than any to come.
  double handle_events(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, patience, [this] { return !waiting_.empty(); });
    const auto events = std::exchange(waiting_, {});
    has_events_ = false;
    const double time = now();
    lock.unlock();
    for (const auto& [posted, handler] : events) handler(posted);
    return time;
  }

  void close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    const auto dropped = std::exchange(waiting_, {});
    lock.unlock();
  }

 private:
  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - opened_).count();
  }

  const std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<std::pair<double, Handler>> waiting_;
  std::atomic<bool> has_events_ = false;
  bool closed_ = false;
};

}  // namespace clyoke
