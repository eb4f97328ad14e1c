#include <doctest/doctest.h>

#include <random>

#include "exec/monitor.h"
#include "exec/stream/reorder_buffer.h"

namespace clyoke::exec {
namespace {

/// Dispatches, fails and cuts short at random, as devices might.
class Mischief {
 public:
  Mischief(unsigned seed, std::uint64_t units) : random_(seed), units_(units) {}

  void step(ReorderBuffer& reorder_buffer) {
    const Range pending = reorder_buffer.pending(units_);
    const std::uint64_t choice = below(10);
    if (choice < 3 && pending.size() > 0) {
      const Range range{pending.begin, pending.begin + 1 + below(std::min(pending.size(), 50UL))};
      reorder_buffer.dispatch(range, 100);
      out_[range.begin] = range;
    } else if (!out_.empty()) {
      const auto skipped = static_cast<std::ptrdiff_t>(below(out_.size()));
      const auto attempt = out_.extract(std::next(out_.begin(), skipped));
      Range range = attempt.mapped();
      if (choice == 4) return reorder_buffer.requeue(attempt.key());
      if (choice == 5) range.end -= below(range.size());
      reorder_buffer.complete(Chunk{range});
    }
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  std::mt19937 random_;
  std::uint64_t units_;
  std::map<std::uint64_t, Range> out_;
};

TEST_CASE("each unit comes out of the reorder buffer once and in order, however attempts end") {
  constexpr std::uint64_t units = 1000;
  for (unsigned seed = 0; seed < 100; ++seed) {
    ReorderBuffer reorder_buffer;
    Mischief mischief(seed, units);
    std::uint64_t position = 0;
    for (int step = 0; step < 100'000 && position < units; ++step) {
      mischief.step(reorder_buffer);
      while (const auto chunk = reorder_buffer.take_next()) {
        REQUIRE(chunk->range.begin == position);
        position = chunk->range.end;
      }
    }
    CHECK(position == units);
    CHECK(reorder_buffer.dispatched_units() == units);
    CHECK(reorder_buffer.held_bytes() == 0);
  }
}

TEST_CASE("covered time counts overlaps once") {
  std::mt19937 random(1);
  CoveredTime covered;
  std::vector<bool> seconds(1000);
  for (int interval = 0; interval < 100; ++interval) {
    const std::size_t begin = random() % 980;
    const std::size_t end = begin + random() % 20;
    const device::Clock::time_point zero;
    covered.add(zero + std::chrono::seconds(begin), zero + std::chrono::seconds(end));
    for (std::size_t second = begin; second < end; ++second) seconds[second] = true;
    REQUIRE(covered.seconds() == std::count(seconds.begin(), seconds.end(), true));
  }
}

}  // namespace
}  // namespace clyoke::exec
