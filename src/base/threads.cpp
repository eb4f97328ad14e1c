#include "base/threads.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/spin.h"

namespace clyoke {

struct Threads::Shared {
  std::size_t most = 0;
  std::mutex mutex;
  std::condition_variable work_arrived;
  std::condition_variable fell_idle;
  std::deque<std::function<void()>> queue;
  /// Whether the queue holds any, for threads that spin without the lock.
  std::atomic<bool> has_work = false;
  std::size_t threads = 0;
  std::size_t busy = 0;
  std::size_t spinning = 0;
  bool is_dismissed = false;

  void serve() {
    std::unique_lock lock(mutex);
    while (await_work(lock)) {
      std::function<void()> work = std::move(queue.front());
      queue.pop_front();
      has_work = !queue.empty();
      ++busy;
      lock.unlock();
      work();
      work = nullptr;
      lock.lock();
      if (--busy == 0) fell_idle.notify_all();
    }
    --threads;
  }

  /// Returns false if the thread should end.
  bool await_work(std::unique_lock<std::mutex>& lock) {
    if (queue.empty()) {
      ++spinning;
      lock.unlock();
      spin_until([this] { return has_work.load(); });
      lock.lock();
      --spinning;
    }
    work_arrived.wait_for(lock, std::chrono::seconds(2),
                          [this] { return is_dismissed || !queue.empty(); });
    return !queue.empty();
  }
};

Threads::Threads(std::size_t most) : shared_(std::make_shared<Shared>()) {
  shared_->most = most;
}

Threads::~Threads() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->is_dismissed = true;
  shared_->work_arrived.notify_all();
}

void Threads::spawn(std::function<void()> work) {
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  if (shared.busy + shared.queue.size() >= shared.threads && shared.threads < shared.most) {
    std::thread([own = shared_] { own->serve(); }).detach();
    ++shared.threads;
  }
  shared.queue.push_back(std::move(work));
  const bool needs_a_sleeper = shared.queue.size() > shared.spinning;
  shared.has_work = true;
  lock.unlock();
  if (needs_a_sleeper) shared.work_arrived.notify_one();
}

void Threads::wait_until_idle(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(shared_->mutex);
  shared_->fell_idle.wait_until(lock, deadline,
                                [this] { return shared_->busy == 0 && shared_->queue.empty(); });
}

}  // namespace clyoke
