#include "device/feeder.h"

#include <sys/prctl.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

namespace clyoke::device {

class Feeder::Loop {
 public:
  explicit Loop(Polling polling) : polls_per_wait_(polling == Polling::eager ? 16 : 4) {}

  void run() {
    // The default slack of 50 us would be longer than the shortest sleep.
    prctl(PR_SET_TIMERSLACK, 5000UL);
    do {
      finish_ended();
      while (start_one_from_each()) finish_ended();
    } while (sleep());
  }

  void attach(std::weak_ptr<TaskSource> source) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(sources_, [](const auto& known) { return known.expired(); });
    sources_.push_back(std::move(source));
  }

  void wake(bool stop) {
    {
      const std::scoped_lock lock(mutex_);
      woken_ = true;
      stopping_ = stopping_ || stop;
    }
    changed_.notify_all();
  }

  bool wait_until_idle(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    return changed_.wait_until(lock, deadline, [this] { return idle_ && !woken_; });
  }

 private:
  struct Running {
    Task task;
    Batch batch;
    std::exception_ptr error;
  };

  bool start_one_from_each() {
    std::unique_lock lock(mutex_);
    const std::vector<std::weak_ptr<TaskSource>> sources = sources_;
    lock.unlock();
    bool started = false;
    for (const auto& known : sources) {
      const auto source = known.lock();
      std::optional<Task> task = source ? source->next_task() : std::nullopt;
      if (!task) continue;
      start(std::move(*task));
      started = true;
    }
    return started;
  }

  void start(Task task) {
    Running running{std::move(task), {}, nullptr};
    try {
      running.task.enqueue(*running.task.lane);
    } catch (...) {
      running.error = std::current_exception();
    }
    // What was queued before a failure still runs, and must keep its memory until it ends.
    running.batch = running.task.lane->send();
    running_.push_back(std::move(running));
    last_progress_ = Clock::now();
  }

  void finish_ended() {
    running_.remove_if([this](Running& running) {
      if (!running.batch.has_ended()) return false;
      std::vector<Interval> intervals;
      try {
        intervals = running.batch.collect();
      } catch (...) {
        if (!running.error) running.error = std::current_exception();
      }
      running.task.done(intervals, running.error);
      last_progress_ = Clock::now();
      return true;
    });
  }

  /// Returns false when the thread should end.
  bool sleep() {
    using namespace std::chrono_literals;
    std::unique_lock lock(mutex_);
    if (running_.empty()) {
      idle_ = true;
      changed_.notify_all();
      changed_.wait(lock, [this] { return woken_ || stopping_; });
      if (stopping_) return false;
      idle_ = false;
    } else {
      // Polling in proportion to the wait so far is prompt for short tasks and cheap for long ones.
      const auto pause =
          std::clamp<Clock::duration>((Clock::now() - last_progress_) / polls_per_wait_, 20us, 1ms);
      changed_.wait_for(lock, pause, [this] { return woken_; });
    }
    woken_ = false;
    return true;
  }

  const int polls_per_wait_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<TaskSource>> sources_;
  bool woken_ = false;
  bool stopping_ = false;
  bool idle_ = false;

  // Only the feeder's thread touches these.
  std::list<Running> running_;
  Clock::time_point last_progress_;
};

Feeder::Feeder(Polling polling) : loop_(std::make_shared<Loop>(polling)) {
  std::thread([loop = loop_] { loop->run(); }).detach();
}

Feeder::~Feeder() {
  loop_->wake(true);
}

void Feeder::attach(std::weak_ptr<TaskSource> source) {
  loop_->attach(std::move(source));
}

void Feeder::wake() {
  loop_->wake(false);
}

bool Feeder::wait_until_idle(Clock::time_point deadline) {
  return loop_->wait_until_idle(deadline);
}

}  // namespace clyoke::device
