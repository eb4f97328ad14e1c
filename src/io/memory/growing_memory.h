#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace clyoke::io {

/// Memory for a result that grows at its end. Large blocks are in huge pages, and grow without
/// being copied.
class GrowingMemory {
 public:
  std::byte* data() const;
  std::size_t size() const { return size_; }
  /// Keeps `data` alive.
  std::shared_ptr<const void> owner() const { return block_; }
  /// The bytes beyond `size` are known to be zeros.
  bool is_zeroed() const;

  /// Throws std::bad_alloc.
  void reserve(std::size_t capacity);
  /// Returns the new bytes.
  std::span<std::byte> extend(std::size_t bytes);

 private:
  struct Block;

  std::shared_ptr<Block> block_;
  std::size_t size_ = 0;
};

}  // namespace clyoke::io
