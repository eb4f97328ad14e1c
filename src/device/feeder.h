#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "device/queue.h"

namespace clyoke::device {

/// How a task went.
struct Outcome {
  /// A submission whose commands were not timed has one, for all of it.
  std::vector<Interval> intervals;
  std::exception_ptr error;
  Load load;
  /// The device's time that it was charged, and whether other runs wanted the device too.
  double seconds = 0;
  bool was_shared = false;
};

/// Commands for one queue. Both functions run on the feeder's thread, and what they hold lives
/// until the device has finished with it, however long that takes.
struct Task {
  std::shared_ptr<Queue> queue;
  std::function<void(Queue&)> enqueue;
  /// It must not throw.
  std::function<void(const Outcome&)> done;
  /// It is all of a small run, whose caller would feel the feeder's shortest sleep.
  bool is_brief = false;
};

/// Some of a run's work for one device. Neither member may block.
class TaskSource {
 public:
  virtual ~TaskSource() = default;
  virtual bool has_task() const = 0;
  /// Called only after `has_task` has said yes.
  virtual Task take_task() = 0;
};

/// One run as a device's feeder sees it: its share, and how long the device has owed it an answer.
/// A driver can block the feeder, so other threads watch that. Any thread may use it.
class Client {
 public:
  explicit Client(double share) : share_(share) {}

  double share() const { return share_; }

  void expect_answer() {
    const std::scoped_lock lock(mutex_);
    if (unanswered_++ == 0) last_heard_ = Clock::now();
  }
  void answered() {
    const std::scoped_lock lock(mutex_);
    --unanswered_;
    last_heard_ = Clock::now();
  }
  /// Starts the count of `silence` again.
  void excuse_silence() {
    const std::scoped_lock lock(mutex_);
    last_heard_ = Clock::now();
  }
  /// In seconds, or 0 if no answer is due.
  double silence() const { return is_unanswered() ? since_last_heard() : 0; }
  bool is_unanswered() const {
    const std::scoped_lock lock(mutex_);
    return unanswered_ > 0;
  }
  double since_last_heard() const {
    const std::scoped_lock lock(mutex_);
    return std::chrono::duration<double>(Clock::now() - last_heard_).count();
  }

 private:
  const double share_;
  mutable std::mutex mutex_;
  int unanswered_ = 0;
  Clock::time_point last_heard_ = Clock::now();
};

/// Each poll takes a core from a device that computes on the same cores.
enum class Polling : std::uint8_t { eager, sparing };

/// The thread that keeps one device's queues full. It takes tasks from the runs by their fair
/// shares, and polls for their ends, since a blocking wait spins a core on some drivers.
class Feeder {
 public:
  explicit Feeder(Polling polling);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  /// Does not wait: the thread ends by itself once the device has answered for its tasks.
  ~Feeder();

  /// Sources with the same client count as one run.
  void attach(std::weak_ptr<TaskSource> source, std::shared_ptr<Client> client);
  /// Says that a source has a new task.
  void wake();
  /// Waits until no task is on the device. Returns false if the deadline came first.
  bool wait_until_idle(Clock::time_point deadline);

 private:
  class Loop;
  std::shared_ptr<Loop> loop_;
};

}  // namespace clyoke::device
