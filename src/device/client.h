#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>

namespace clyoke::device {

/// One run as a device's feeder sees it: its share, and how long the device has owed it an answer.
/// A driver can block the feeder, so other threads watch that. Any thread may call any member.
class Client {
 public:
  explicit Client(double share) : share_(share) {}

  double share() const { return share_; }

  void expect_answer() {
    const std::scoped_lock lock(mutex_);
    if (unanswered_++ == 0) last_heard_ = std::chrono::steady_clock::now();
  }
  void answered() {
    const std::scoped_lock lock(mutex_);
    --unanswered_;
    last_heard_ = std::chrono::steady_clock::now();
  }
  /// Starts the count of `silence` again.
  void excuse_silence() {
    const std::scoped_lock lock(mutex_);
    last_heard_ = std::chrono::steady_clock::now();
  }
  /// In seconds, or 0 if no answer is due.
  double silence() const { return is_unanswered() ? since_last_heard() : 0; }
  bool is_unanswered() const {
    const std::scoped_lock lock(mutex_);
    return unanswered_ > 0;
  }
  double since_last_heard() const {
    const std::scoped_lock lock(mutex_);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - last_heard_).count();
  }

 private:
  const double share_;
  mutable std::mutex mutex_;
  int unanswered_ = 0;
  std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
};

}  // namespace clyoke::device
