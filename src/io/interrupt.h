#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "io/descriptor.h"

namespace clyoke::io {

/// Ends waits on pipes from another thread. Once raised, it stays raised.
class Interrupt {
 public:
  void raise();
  bool raised() const { return raised_; }
  /// Throws ErrorKind::cancelled if raised.
  void throw_if_raised() const;

  /// Waits until `descriptor` is ready for the poll `events`. Throws ErrorKind::cancelled if
  /// raised.
  void wait_for(int descriptor, short events) const;

 private:
  mutable std::mutex mutex_;
  /// Made by the first wait, since most runs have none and thousands may be queued.
  mutable std::optional<Descriptor> event_;
  std::atomic<bool> raised_ = false;
};

}  // namespace clyoke::io
