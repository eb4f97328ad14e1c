#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace clyoke {

/// Runs tasks on up to a number of threads, which start as work arrives and end once they have had
/// none for a while. Further tasks wait for their turn, in order.
class ThreadPool {
 public:
  enum class Kind : std::uint8_t {
    /// For reading, converting and writing. The destructor drops the tasks that have not begun and
    /// waits for the others.
    scoped,
    /// For calls into a driver, which may hold a thread for ever. The destructor does not wait and
    /// all tasks still run, so each must own all that it touches. An idle thread spins for a
    /// moment.
    detached
  };

  explicit ThreadPool(std::size_t most_threads, Kind kind = Kind::scoped);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  std::size_t size() const { return most_threads_; }

  /// Runs `task`, which must not throw, on a thread of the pool.
  void post(std::function<void()> task);

  /// Runs `task`, which must not throw, on the calling thread as if that were one of the pool's.
  /// Does nothing if it would have to wait for its turn.
  void try_here(const std::function<void()>& task);

  /// Calls `piece` for 0 .. count-1 and returns when all are done. The caller works too, so tasks
  /// of the pool may call this. If pieces throw, the error of the lowest one is thrown.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& piece);

  /// Waits until all tasks are done and what they held is destroyed, or until the deadline.
  void wait_until_idle(std::chrono::steady_clock::time_point deadline);

 private:
  struct Queue;

  void add_thread();

  const std::size_t most_threads_;
  /// The threads share it, because a task may be the pool's last owner.
  std::shared_ptr<Queue> queue_;
};

}  // namespace clyoke
