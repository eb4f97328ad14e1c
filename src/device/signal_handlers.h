#pragma once

#include <memory>

// CPU drivers, and the LLVM inside them, install handlers for most signals. These keep the host
// program's handlers in place.
namespace clyoke::device {

/// Undoes what drivers do to the handlers while it lives, as they open or compile.
class HandlerGuard {
 public:
  HandlerGuard();
  HandlerGuard(const HandlerGuard&) = delete;
  HandlerGuard& operator=(const HandlerGuard&) = delete;
  ~HandlerGuard();
};

/// A kernel may divide an integer by zero, which traps on x86 unless the driver's handler steps
/// over it. So that one is installed for as long as anybody holds a result of this.
std::shared_ptr<void> allow_division_by_zero();

}  // namespace clyoke::device
