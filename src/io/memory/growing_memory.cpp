#include "io/memory/growing_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace clyoke::io {

struct GrowingMemory::Block {
  /// The allocator reuses smaller blocks, which saves faulting their pages in again.
  static constexpr std::size_t least_mapped = std::size_t{32} << 20;
  static constexpr std::size_t alignment = 128;

  explicit Block(std::size_t wanted) : capacity(wanted + alignment - wanted % alignment) {
    if (is_mapped()) {
      adopt(mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
      madvise(bytes, capacity, MADV_HUGEPAGE);
    } else {
      adopt(std::aligned_alloc(alignment, capacity));
    }
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { is_mapped() ? void(munmap(bytes, capacity)) : std::free(bytes); }

  bool is_mapped() const { return capacity >= least_mapped; }
  void adopt(void* memory) {
    if (memory == nullptr || memory == MAP_FAILED) throw std::bad_alloc();
    bytes = static_cast<std::byte*>(memory);
  }

  std::size_t capacity;
  std::byte* bytes = nullptr;
};

std::byte* GrowingMemory::data() const {
  return block_ ? block_->bytes : nullptr;
}

bool GrowingMemory::is_zeroed() const {
  return block_ && block_->is_mapped();
}

void GrowingMemory::reserve(std::size_t capacity) {
  if (block_ && capacity <= block_->capacity) return;
  if (block_.use_count() == 1 && block_->is_mapped()) {
    block_->adopt(mremap(block_->bytes, block_->capacity, capacity, MREMAP_MAYMOVE));
    block_->capacity = capacity;
    return;
  }
  auto larger = std::make_shared<Block>(capacity);
  if (size_ > 0) std::memcpy(larger->bytes, data(), size_);
  block_ = std::move(larger);
}

std::span<std::byte> GrowingMemory::extend(std::size_t bytes) {
  if (!block_ || size_ + bytes > block_->capacity) reserve(size_ + std::max(bytes, size_ / 2));
  size_ += bytes;
  return {data() + size_ - bytes, bytes};
}

}  // namespace clyoke::io
