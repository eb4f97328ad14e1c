#pragma once

#include <pthread.h>

namespace clyoke::device {

/// While this lives, new threads get stacks that are far larger than usual, at the cost of address
/// space alone.
///
/// PoCL keeps the private memory of a whole work-group on the stack of a thread that it starts as
/// it is loaded, and reports 1 KiB of it for any kernel. A frame that is too large also steps over
/// the usual guard page, and writes to whatever lies beyond, so the guard is as large as the stack.
class LargeStacks {
 public:
  LargeStacks();
  LargeStacks(const LargeStacks&) = delete;
  LargeStacks& operator=(const LargeStacks&) = delete;
  ~LargeStacks();

 private:
  pthread_attr_t usual_{};
};

}  // namespace clyoke::device
