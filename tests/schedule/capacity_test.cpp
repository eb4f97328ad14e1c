#include <doctest/doctest.h>

#include "schedule/budget.h"

namespace clyoke::schedule {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr ChunkLimits of_cpu{.is_cpu = true, .compute_units = 4};

ChunkCost eight_bytes_each(std::uint64_t records) {
  return {8 * records};
}

TEST_CASE("a chunk takes at most 32 MiB on a CPU, and half that on a GPU") {
  constexpr ChunkLimits of_gpu{.compute_units = 100, .memory_bytes = 1024 * mebibyte};
  CHECK_EQ(of_cpu.capacity(eight_bytes_each, 1).largest, 4 * mebibyte);
  CHECK_EQ(of_gpu.capacity(eight_bytes_each, 1).largest, 2 * mebibyte);
  CHECK_EQ(of_cpu.capacity(eight_bytes_each, 1).traits.depth, 5);
  CHECK_EQ(of_gpu.capacity(eight_bytes_each, 1).traits.depth, 7);
}

TEST_CASE("a device's own limit has no slack") {
  const auto up_to_1000 = [](std::uint64_t records) { return ChunkCost{1, 0, records <= 1000}; };
  const Size largest = of_cpu.capacity(up_to_1000, 1).largest;
  CHECK_LE(largest, 1000);
  CHECK_GT(largest, 850);
  CHECK_FALSE(of_cpu.tolerates(up_to_1000(1001)));
  CHECK(of_cpu.tolerates({60 * mebibyte}));
}

TEST_CASE("runs that go on at once divide the budget, but each keeps room for its chunks") {
  const WorkerLimits limits{{.largest = mebibyte, .bytes_per_unit = 8}};
  const Bounds alone = Budget().bounds({.held_bytes = 8 * mebibyte}, limits, 2, std::nullopt);
  CHECK_EQ(alone.window, 48 * mebibyte);
  CHECK_EQ(alone.room, 47 * mebibyte);
  const Bounds among_eight = Budget().bounds({.runs = 8}, limits, 2, std::nullopt);
  CHECK_EQ(among_eight.window, 12 * mebibyte);
  CHECK_EQ(among_eight.largest, mebibyte / 4);
  CHECK_EQ(Budget().bounds({}, limits, 2, 100 * mebibyte).window, 300 * mebibyte);
}

TEST_CASE("a later run begins with the size that has lately been quick") {
  const Capacity cold = of_cpu.capacity(eight_bytes_each, 1);
  WarmStart warm;
  const auto first_size = [&] { return warm.applied_to(cold).traits.first_size; };
  CHECK(first_size() == cold.traits.first_size);
  warm.observe(100'000, 1e-4);
  warm.observe(10, 1e-4);
  CHECK(first_size() == 400'000);
  warm.observe(cold.largest, 1e-4);
  CHECK(first_size() == cold.largest);
  warm.observe(cold.largest, 1e3);
  CHECK(first_size() == cold.traits.first_size);
}

TEST_CASE("work that holds up the commits gets room in a full budget") {
  const WorkerLimits limits{{.largest = 1000}};
  Supply supply{.held_bytes = 1024 * mebibyte};
  CHECK_EQ(Budget().bounds(supply, limits, 1, std::nullopt).room, 0);
  supply.blocks_commits = true;
  CHECK_EQ(Budget().bounds(supply, limits, 1, std::nullopt).room, 1000);
}

}  // namespace
}  // namespace clyoke::schedule
