#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/pages.h"

namespace clyoke::io {

/// A range of a file in memory. Making or undoing a mapping holds up the page faults of all other
/// threads, so one serves many chunks, and each drops only its own pages.
class Mapping {
 public:
  /// Null if the file cannot be mapped.
  static std::shared_ptr<const Mapping> of(int descriptor, std::uint64_t offset, std::size_t size,
                                           PageUse use);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  bool covers(std::uint64_t offset, std::size_t size) const {
    return offset >= begin_ && offset + size <= end_;
  }
  /// The address is as far into a huge page as the offset is.
  std::span<std::byte> at(std::uint64_t offset, std::size_t size) const {
    return {first_ + (offset - begin_), size};
  }
  /// Takes those pages out of the process's memory. They keep their content, and stay usable.
  void drop(std::uint64_t offset, std::size_t size) const;

 private:
  Mapping() = default;

  std::span<std::byte> reserved_;
  std::byte* first_ = nullptr;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace clyoke::io
