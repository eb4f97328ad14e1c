#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <latch>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace clyoke {
namespace {

/// One call of for_each. Helpers share it, since one may start after the call has returned.
class Pieces {
 public:
  Pieces(std::size_t count, const std::function<void(std::size_t)>& piece)
      : count_(count), piece_(piece), unfinished_(static_cast<std::ptrdiff_t>(count)) {}

  void take_until_none_left() {
    for (std::size_t index = next_++; index < count_; index = next_++) {
      try {
        piece_(index);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (!error_ || index < failed_index_) {
          error_ = std::current_exception();
          failed_index_ = index;
        }
      }
      unfinished_.count_down();
    }
  }

  void wait() {
    unfinished_.wait();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const std::size_t count_;
  const std::function<void(std::size_t)>& piece_;
  std::atomic<std::size_t> next_ = 0;
  std::latch unfinished_;
  std::mutex mutex_;
  std::exception_ptr error_;
  std::size_t failed_index_ = 0;
};

}  // namespace

struct ThreadPool::Queue {
  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> tasks;
  std::vector<std::thread> threads;
  std::size_t idle = 0;
  bool stopping = false;

  void work() {
    std::unique_lock lock(mutex);
    while (true) {
      ++idle;
      wake.wait(lock, [this] { return stopping || !tasks.empty(); });
      --idle;
      if (stopping) return;
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
  }
};

ThreadPool::ThreadPool(std::size_t most_threads)
    : most_threads_(std::max<std::size_t>(most_threads, 1)), queue_(std::make_shared<Queue>()) {}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(queue_->mutex);
    queue_->stopping = true;
  }
  queue_->wake.notify_all();
  for (std::thread& thread : queue_->threads) {
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
    } else {
      thread.join();
    }
  }
}

void ThreadPool::add_thread() {
  try {
    queue_->threads.emplace_back([queue = queue_] { queue->work(); });
  } catch (const std::system_error&) {
    // Fewer threads will do, and for_each must not throw while they hold its pieces.
    if (queue_->threads.empty()) throw;
  }
}

void ThreadPool::post(std::function<void()> task) {
  {
    const std::scoped_lock lock(queue_->mutex);
    if (queue_->stopping) return;
    if (queue_->tasks.size() >= queue_->idle && queue_->threads.size() < most_threads_)
      add_thread();
    queue_->tasks.push_back(std::move(task));
  }
  queue_->wake.notify_one();
}

void ThreadPool::for_each(std::size_t count, const std::function<void(std::size_t)>& piece) {
  if (count == 0) return;
  if (count == 1) return piece(0);
  const auto pieces = std::make_shared<Pieces>(count, piece);
  for (std::size_t helper = 1; helper < std::min(count, most_threads_); ++helper) {
    post([pieces] { pieces->take_until_none_left(); });
  }
  pieces->take_until_none_left();
  pieces->wait();
}

}  // namespace clyoke
