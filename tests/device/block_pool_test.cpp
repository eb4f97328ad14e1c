#include "device/block_pool.h"

#include <doctest/doctest.h>

#include <array>

namespace clyoke::device {
namespace {

TEST_CASE("a pool lends blocks again and stays within its size") {
  constexpr std::size_t mebibyte = 1 << 20;
  std::size_t allocations = 0;
  std::size_t alive = 0;
  BlockPool<std::size_t> pool(
      [&](std::size_t size) {
        ++allocations;
        alive += size;
        return std::shared_ptr<std::size_t>(new std::size_t(size), [&](const std::size_t* block) {
          alive -= *block;
          delete block;
        });
      },
      64, 16 * mebibyte);

  for (std::size_t extra = 1; extra < 100; ++extra)
    CHECK(*pool.borrow(mebibyte + extra) > mebibyte);
  CHECK(allocations == 1);
  for (std::size_t size = mebibyte; size < 12 * mebibyte; size += size / 4) {
    CHECK(*pool.borrow(size) >= size);
    CHECK(alive <= 16 * mebibyte);
  }
  CHECK(pool.borrow(10) != pool.borrow(10));
}

TEST_CASE("a pool lends first the block that came back last") {
  std::size_t made = 0;
  BlockPool<std::size_t> pool([&](std::size_t) { return std::make_shared<std::size_t>(made++); },
                              64, std::size_t{1} << 20);
  std::array blocks = {pool.borrow(10), pool.borrow(10), pool.borrow(10)};
  for (const std::size_t index : {2, 0, 1}) blocks.at(index).reset();

  for (auto& block : blocks) block = pool.borrow(10);
  CHECK(std::array{*blocks[0], *blocks[1], *blocks[2]} == std::array<std::size_t, 3>{1, 0, 2});
}

TEST_CASE("clearing a pool also frees the blocks that were out, but not later ones") {
  std::vector<std::weak_ptr<std::size_t>> made;
  BlockPool<std::size_t> pool(
      [&](std::size_t size) {
        auto block = std::make_shared<std::size_t>(size);
        made.push_back(block);
        return block;
      },
      64, std::size_t{1} << 20);

  auto out = pool.borrow(200'000);
  pool.borrow(200'000).reset();
  pool.clear();
  CHECK_FALSE(made.at(0).expired());
  CHECK(made.at(1).expired());
  out.reset();
  CHECK(made.at(0).expired());

  for (int turn = 0; turn < 3; ++turn) CHECK(*pool.borrow(1) == 64);
  CHECK(made.size() == 3);
}

}  // namespace
}  // namespace clyoke::device
