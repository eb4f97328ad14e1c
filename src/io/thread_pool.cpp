#include "io/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <latch>
#include <memory>

namespace clyoke::io {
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

ThreadPool::ThreadPool(std::size_t most_threads)
    : most_threads_(std::max<std::size_t>(most_threads, 1)) {}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::post(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    if (stopping_) return;
    tasks_.push_back(std::move(task));
    if (tasks_.size() > idle_ && threads_.size() < most_threads_) {
      threads_.emplace_back([this] { work(); });
    }
  }
  wake_.notify_one();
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

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    wake_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    --idle_;
    if (stopping_) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
}

}  // namespace clyoke::io
