#include "io/thread_pool.h"

#include <doctest/doctest.h>

#include <atomic>
#include <future>
#include <stdexcept>
#include <string>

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

TEST_CASE("a posted task runs on another thread") {
  std::promise<std::thread::id> ran_on;
  ThreadPool pool(1);
  pool.post([&] { ran_on.set_value(std::this_thread::get_id()); });
  CHECK((ran_on.get_future().get() != std::this_thread::get_id()));
}

}  // namespace clyoke::io
