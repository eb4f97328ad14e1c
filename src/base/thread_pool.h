#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace clyoke {

/// The threads that read, split, convert and format. They start as work arrives.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t most_threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Drops the tasks that have not begun and waits for the others.
  ~ThreadPool();

  std::size_t size() const { return most_threads_; }

  /// Runs `task`, which must not throw, on a thread of the pool.
  void post(std::function<void()> task);

  /// Calls `piece` for 0 .. count-1 and returns when all are done. The caller works too, so tasks
  /// of the pool may call this. If pieces throw, the error of the lowest one is thrown.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& piece);

 private:
  struct Queue;

  void add_thread();

  const std::size_t most_threads_;
  /// The threads share it, because a task may be the pool's last owner.
  std::shared_ptr<Queue> queue_;
};

}  // namespace clyoke
