#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace clyoke::device {

/// Keeps blocks of memory for reuse, since pinning, faulting in and freeing them are all slow.
/// A borrowed block goes back when its last owner lets go, even after the pool has gone.
template <class Block>
class BlockPool {
 public:
  using Allocate = std::function<std::shared_ptr<Block>(std::size_t)>;

  /// No block has less than `least_bytes`, a power of two. Idle blocks are freed rather than let
  /// the pool grow beyond `keep_bytes`.
  BlockPool(Allocate allocate, std::size_t least_bytes, std::size_t keep_bytes)
      : allocate_(std::move(allocate)), least_bytes_(least_bytes), keep_bytes_(keep_bytes) {}

  std::shared_ptr<Block> borrow(std::size_t size) {
    std::size_t capacity = size_class(size);
    std::shared_ptr<Block> block = take_idle(capacity);
    if (!block) {
      make_room(capacity);
      block = allocate_(capacity);
      const std::scoped_lock lock(state_->mutex);
      state_->total_bytes += capacity;
    }
    return {block.get(),
            [state = state_, block, capacity, generation = state_->generation.load()](Block*) {
              const std::scoped_lock lock(state->mutex);
              if (generation == state->generation) {
                // First among its size, to be lent again while it is still in the cache.
                state->idle.emplace_hint(state->idle.lower_bound(capacity), capacity, block);
              } else {
                state->total_bytes -= capacity;
              }
            }};
  }

  /// Frees the idle blocks, and the borrowed ones as they come back. Those would otherwise be lent
  /// to smaller chunks in turn, and never be idle when room is needed.
  void clear() {
    ++state_->generation;
    make_room(keep_bytes_ + 1);
  }

 private:
  struct State {
    std::mutex mutex;
    std::multimap<std::size_t, std::shared_ptr<Block>> idle;
    std::size_t total_bytes = 0;
    /// How often the pool has been cleared.
    std::atomic<unsigned> generation = 0;
  };

  /// Powers of two and the sizes halfway between, so that chunks of drifting size share blocks.
  std::size_t size_class(std::size_t size) const {
    const std::size_t power = std::bit_ceil(std::max(size, least_bytes_));
    return power > least_bytes_ && size <= power / 4 * 3 ? power / 4 * 3 : power;
  }

  std::shared_ptr<Block> take_idle(std::size_t& capacity) {
    const std::scoped_lock lock(state_->mutex);
    const auto fit = state_->idle.lower_bound(capacity);
    if (fit == state_->idle.end() || fit->first > 4 * capacity) return nullptr;
    capacity = fit->first;
    return std::move(state_->idle.extract(fit).mapped());
  }

  void make_room(std::size_t capacity) {
    // Declared before the lock, so that the slow freeing happens outside it.
    std::vector<std::shared_ptr<Block>> evicted;
    const std::scoped_lock lock(state_->mutex);
    while (!state_->idle.empty() && state_->total_bytes + capacity > keep_bytes_) {
      // Chunks grow as a run goes on, so the small blocks are the ones left behind.
      auto smallest = state_->idle.extract(state_->idle.begin());
      state_->total_bytes -= smallest.key();
      evicted.push_back(std::move(smallest.mapped()));
    }
  }

  Allocate allocate_;
  std::size_t least_bytes_;
  std::size_t keep_bytes_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace clyoke::device
