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

#include "base/spin.h"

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
  /// The queue that the calling thread serves.
  static inline thread_local const Queue* served = nullptr;

  Kind kind = Kind::scoped;
  std::size_t most_busy = 1;
  std::mutex mutex;
  std::condition_variable task_arrived;
  std::condition_variable task_ended;
  std::deque<std::function<void()>> tasks;
  /// For threads that spin without the lock.
  std::atomic<bool> has_tasks = false;
  std::size_t threads = 0;
  std::size_t busy = 0;
  std::size_t spinning = 0;
  bool is_closed = false;

  void serve() {
    served = this;
    std::unique_lock lock(mutex);
    while (await_task(lock)) {
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      has_tasks = !tasks.empty();
      ++busy;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      --busy;
      task_ended.notify_all();
    }
    --threads;
  }

  /// Returns false if the thread should end.
  bool await_task(std::unique_lock<std::mutex>& lock) {
    if (tasks.empty() && kind == Kind::detached) {
      ++spinning;
      lock.unlock();
      spin_until([this] { return has_tasks.load(); });
      lock.lock();
      --spinning;
    }
    task_arrived.wait_for(lock, std::chrono::seconds(2),
                          [this] { return is_closed || !tasks.empty(); });
    // Callers of `try_here` may hold the turns.
    task_ended.wait(lock, [this] { return tasks.empty() || busy < most_busy; });
    return !tasks.empty();
  }
};

ThreadPool::ThreadPool(std::size_t most_threads, Kind kind)
    : most_threads_(std::max<std::size_t>(most_threads, 1)),
      queue_(std::make_shared<Queue>(kind, most_threads_)) {}

ThreadPool::~ThreadPool() {
  // Declared before the lock, since what a task holds may post another as it is destroyed.
  decltype(queue_->tasks) dropped;
  std::unique_lock lock(queue_->mutex);
  queue_->is_closed = true;
  queue_->task_arrived.notify_all();
  if (queue_->kind == Kind::detached) return;
  dropped.swap(queue_->tasks);
  const std::size_t own_task = Queue::served == queue_.get() ? 1 : 0;
  queue_->task_ended.wait(lock, [&] { return queue_->busy == own_task; });
}

void ThreadPool::add_thread() {
  try {
    std::thread([queue = queue_] { queue->serve(); }).detach();
    ++queue_->threads;
  } catch (const std::system_error&) {
    // Fewer threads will do unless a driver holds them, and for_each must not throw while they have
    // its pieces.
    if (queue_->threads == 0 || queue_->kind == Kind::detached) throw;
  }
}

void ThreadPool::post(std::function<void()> task) {
  Queue& queue = *queue_;
  std::unique_lock lock(queue.mutex);
  if (queue.is_closed) return;
  if (queue.busy + queue.tasks.size() >= queue.threads && queue.threads < most_threads_) {
    add_thread();
  }
  queue.tasks.push_back(std::move(task));
  queue.has_tasks = true;
  const bool needs_a_sleeper = queue.tasks.size() > queue.spinning;
  lock.unlock();
  if (needs_a_sleeper) queue.task_arrived.notify_one();
}

void ThreadPool::try_here(const std::function<void()>& task) {
  std::unique_lock lock(queue_->mutex);
  if (queue_->busy + queue_->tasks.size() >= most_threads_) return;
  ++queue_->busy;
  lock.unlock();
  task();
  lock.lock();
  --queue_->busy;
  queue_->task_ended.notify_all();
}

void ThreadPool::wait_until_idle(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(queue_->mutex);
  queue_->task_ended.wait_until(lock, deadline,
                                [this] { return queue_->busy == 0 && queue_->tasks.empty(); });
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
