#pragma once

#include <atomic>

#include "io/descriptor.h"

namespace clyoke::io {

/// Ends waits on pipes from another thread. Once raised, it stays raised.
class Interrupt {
 public:
  Interrupt();

  void raise();
  bool raised() const { return raised_; }
  /// Throws ErrorKind::cancelled if raised.
  void throw_if_raised() const;

  /// Waits until `descriptor` is ready for the poll `events`. Throws ErrorKind::cancelled if
  /// raised.
  void wait_for(int descriptor, short events) const;

 private:
  Descriptor event_;
  std::atomic<bool> raised_ = false;
};

}  // namespace clyoke::io
