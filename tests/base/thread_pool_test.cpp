#include "base/thread_pool.h"

#include <doctest/doctest.h>
#include <pthread.h>

#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace clyoke::io {

TEST_CASE("the pool runs every piece once, also from within its own pieces") {
  for (const std::size_t threads : {1, 2, 8}) {
    ThreadPool pool(threads);
    std::vector<int> calls(400);
    pool.for_each(20, [&](std::size_t outer) {
      pool.for_each(20, [&](std::size_t inner) { ++calls[outer * 20 + inner]; });
    });
    CHECK(calls == std::vector<int>(400, 1));
  }
}

TEST_CASE("the pool finishes all pieces and throws the lowest one's error") {
  ThreadPool pool(4);
  std::atomic<int> calls = 0;
  const auto piece = [&](std::size_t index) {
    ++calls;
    if (index % 10 == 7) throw std::runtime_error(std::to_string(index));
  };
  CHECK_THROWS_WITH(pool.for_each(100, piece), "7");
  CHECK(calls == 100);
}

TEST_CASE("the pool makes do with the threads that it has when no more can start") {
  std::promise<void> go_on;
  ThreadPool pool(4);
  pool.post([&] { go_on.get_future().wait(); });

  pthread_attr_t attributes;
  pthread_getattr_default_np(&attributes);
  std::size_t usual_stack = 0;
  pthread_attr_getstacksize(&attributes, &usual_stack);
  const auto set_stack = [&](std::size_t bytes) {
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_setattr_default_np(&attributes);
  };
  set_stack(std::size_t{1} << 60);
  CHECK_THROWS(std::thread([] {}).join());
  std::atomic<int> calls = 0;
  CHECK_NOTHROW(pool.for_each(10, [&](std::size_t) { ++calls; }));
  CHECK(calls == 10);
  set_stack(usual_stack);
  pthread_attr_destroy(&attributes);
  go_on.set_value();
}

TEST_CASE("a posted task runs on another thread") {
  std::promise<std::thread::id> ran_on;
  ThreadPool pool(1);
  pool.post([&] { ran_on.set_value(std::this_thread::get_id()); });
  CHECK((ran_on.get_future().get() != std::this_thread::get_id()));
}

TEST_CASE("a scoped pool waits for the task that runs, and drops the rest") {
  std::promise<void> has_begun;
  bool has_ended = false;
  std::atomic<bool> has_run_another = false;
  {
    ThreadPool pool(1);
    pool.post([&] {
      has_begun.set_value();
      // Only a pool that is being destroyed lets go of a task at once.
      for (const auto held = std::make_shared<int>();; std::this_thread::yield()) {
        const long before = held.use_count();
        pool.post([held, &has_run_another] { has_run_another = true; });
        if (held.use_count() <= before) break;
      }
      has_ended = true;
    });
    has_begun.get_future().wait();
  }
  CHECK(has_ended);
  CHECK(!has_run_another);
}

TEST_CASE("a task may be its pool's last owner") {
  std::promise<void> is_last;
  const auto has_ended = std::make_shared<std::promise<void>>();
  auto pool = std::make_shared<ThreadPool>(2);
  pool->post([own = pool, has_ended, go_on = is_last.get_future().share()]() mutable {
    go_on.wait();
    own.reset();
    has_ended->set_value();
  });
  const std::weak_ptr<ThreadPool> watched = std::exchange(pool, nullptr);
  is_last.set_value();
  has_ended->get_future().wait();
  CHECK(watched.expired());
}

TEST_CASE("a detached pool's tasks outlive it") {
  std::promise<void> is_gone;
  const auto second = std::make_shared<std::promise<int>>();
  {
    ThreadPool pool(1, ThreadPool::Kind::detached);
    pool.post([go_on = is_gone.get_future().share()] { go_on.wait(); });
    pool.post([second] { second->set_value(2); });
  }
  is_gone.set_value();
  CHECK(second->get_future().get() == 2);
}

}  // namespace clyoke::io
