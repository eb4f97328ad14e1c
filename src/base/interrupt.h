#pragma once

#include <atomic>
#include <mutex>

#include "base/descriptor.h"

namespace clyoke {

/// Ends waits on pipes from another thread. Once raised, it stays raised.
class Interrupt {
 public:
  void raise();
  /// Throws ErrorKind::cancelled if raised.
  void throw_if_raised() const;

  /// Waits until `descriptor` is ready for the poll `events`. Throws ErrorKind::cancelled if this
  /// or `other` is raised.
  void wait_for(int descriptor, short events, const Interrupt* other = nullptr) const;

 private:
  /// A descriptor that becomes readable when this is raised. Throws if it has been.
  int event() const;

  mutable std::mutex mutex_;
  /// Made by the first wait, since most runs have none and thousands may be queued.
  mutable Descriptor event_;
  std::atomic<bool> raised_ = false;
};

}  // namespace clyoke
