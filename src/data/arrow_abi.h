#pragma once

#include <utility>

#include "clyoke/arrow_abi.h"  // IWYU pragma: export

namespace clyoke {

/// Owns one of Arrow's C structures, and releases it unless it has been moved on.
template <class Structure>
class Owned {
 public:
  Owned() = default;
  /// Leaves `from` marked as released.
  explicit Owned(Structure& from) : held_(std::exchange(from, {})) {}
  Owned(Owned&& other) noexcept : held_(other.release()) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~Owned() {
    if (*this) held_.release(&held_);
  }

  explicit operator bool() const { return held_.release != nullptr; }
  Structure* get() { return &held_; }
  Structure* operator->() { return &held_; }
  const Structure& operator*() const { return held_; }
  Structure release() { return std::exchange(held_, {}); }

 private:
  Structure held_ = {};
};

}  // namespace clyoke
