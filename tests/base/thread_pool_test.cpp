#include "base/thread_pool.h"

#include <doctest/doctest.h>
#include <pthread.h>

#include <atomic>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>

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

}  // namespace clyoke::io
