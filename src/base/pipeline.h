#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <future>
#include <memory>
#include <utility>

#include "base/thread_pool.h"

namespace clyoke {

/// Runs tasks in parallel, and hands over their results in order. It is for one thread at a time,
/// which may wait for them, so it has threads of its own. Its end waits for the tasks that run.
template <class Result>
class Pipeline {
 public:
  explicit Pipeline(std::size_t threads) : pool_(threads) {}

  std::size_t size() const { return results_.size(); }
  bool empty() const { return results_.empty(); }
  /// Every thread has a task, and one more is waiting.
  bool is_full() const { return size() > pool_.size(); }
  bool has_result() const {
    return !empty() &&
           results_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  template <class Task>
  void push(Task task) {
    // A packaged_task would hold on to what the task has captured until its result is taken.
    const auto job = std::make_shared<std::pair<Task, std::promise<Result>>>(
        std::move(task), std::promise<Result>());
    results_.push_back(job->second.get_future());
    pool_.post([job] {
      try {
        job->second.set_value(job->first());
      } catch (...) {
        job->second.set_exception(std::current_exception());
      }
    });
  }

  /// Waits for the oldest task, and throws what that threw.
  Result pop() {
    std::future<Result> oldest = std::move(results_.front());
    results_.pop_front();
    return oldest.get();
  }

 private:
  std::deque<std::future<Result>> results_;
  ThreadPool pool_;
};

}  // namespace clyoke
