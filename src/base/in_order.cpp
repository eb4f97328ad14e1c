#include "base/in_order.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <future>
#include <memory>

namespace clyoke {
namespace {

/// Runs on whichever thread claims it first.
struct ClaimedTask {
  explicit ClaimedTask(std::function<void()> work) : task(std::move(work)) {}

  bool claim() { return !is_claimed.exchange(true); }
  void run_unless_claimed() {
    if (claim()) task();
  }
  bool is_done() const {
    return done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  std::packaged_task<void()> task;
  std::future<void> done = task.get_future();
  std::atomic<bool> is_claimed = false;
};

}  // namespace

void make_in_order(ThreadPool& pool, std::size_t count, std::size_t ahead,
                   const std::function<void(std::size_t)>& make,
                   const std::function<void(std::size_t)>& take) {
  if (count == 1) {
    make(0);
    return take(0);
  }
  std::deque<std::shared_ptr<ClaimedTask>> tasks;
  try {
    for (std::size_t taken = 0; taken < count; ++taken) {
      for (std::size_t next = taken + tasks.size(); next < std::min(taken + ahead, count); ++next) {
        const auto task = std::make_shared<ClaimedTask>([&make, next] { make(next); });
        tasks.push_back(task);
        pool.post([task] { task->run_unless_claimed(); });
      }
      // The pool may be busy with other work.
      for (const auto& task : tasks) {
        if (tasks.front()->is_done()) break;
        task->run_unless_claimed();
      }
      const std::shared_ptr<ClaimedTask> oldest = std::move(tasks.front());
      tasks.pop_front();
      oldest->done.get();
      take(taken);
    }
  } catch (...) {
    for (const auto& task : tasks) {
      if (!task->claim()) task->done.wait();
    }
    throw;
  }
}

}  // namespace clyoke
