#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>

#include "clyoke/error.h"

namespace clyoke::io {

/// Memory of the caller's that stands in for a file, until `end`.
class BorrowedBuffer {
 public:
  BorrowedBuffer(std::span<const std::byte> bytes, std::uint64_t width)
      : bytes_(bytes), width_(width) {}

  std::uint64_t size() const { return bytes_.size(); }
  /// The values in each row of an array, or 0 if it is flat.
  std::uint64_t width() const { return width_; }

  /// Throws ErrorKind::cancelled after `end`.
  void read(std::uint64_t offset, std::span<std::byte> into) const {
    const std::shared_lock lock(mutex_);
    if (has_ended_) throw Error(ErrorKind::cancelled, "cancelled");
    std::ranges::copy(bytes_.subspan(offset, into.size()), into.begin());
  }

  /// Waits for reads in progress: an overtaken attempt may still be loading when its run ends.
  void end() {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }

 private:
  const std::span<const std::byte> bytes_;
  const std::uint64_t width_;
  mutable std::shared_mutex mutex_;
  bool has_ended_ = false;
};

/// By the names that they go by in place of paths.
using BorrowedBuffers = std::map<std::string, std::shared_ptr<BorrowedBuffer>>;

}  // namespace clyoke::io
