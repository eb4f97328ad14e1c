#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <utility>
#include <variant>

#include "clyoke/error.h"
#include "clyoke/run_options.h"

namespace clyoke::io {

/// An input of the caller's that stands in for a file, until `end`.
class BorrowedBuffer {
 public:
  explicit BorrowedBuffer(Input input) : input_(std::move(input)) {}

  /// Its memory and functions are for `use` alone.
  const Input& input() const { return input_; }
  /// Roughly its bytes, if they are known.
  std::optional<std::uint64_t> size() const;

  /// Calls `access`, or after `end` throws ErrorKind::cancelled.
  template <class Access>
  auto use(const Access& access) const {
    const std::shared_lock lock(mutex_);
    if (has_ended_) throw Error(ErrorKind::cancelled, "cancelled");
    return access();
  }

  /// True for the first caller only, who may then read what can be read only once.
  bool claim() { return !is_claimed_.exchange(true); }

  /// Waits for uses in progress: an overtaken attempt may still be loading when its run ends.
  void end() {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    // So that the memory can go with the run, and not with the last thread that knew of it.
    if (auto* array = std::get_if<ArrayView>(&input_.array)) array->owner.reset();
  }

 private:
  Input input_;
  mutable std::shared_mutex mutex_;
  bool has_ended_ = false;
  std::atomic<bool> is_claimed_ = false;
};

/// By the names that they go by in place of paths.
using BorrowedBuffers = std::map<std::string, std::shared_ptr<BorrowedBuffer>>;

}  // namespace clyoke::io
