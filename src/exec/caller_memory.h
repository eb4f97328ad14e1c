#pragma once

#include "clyoke/run_options.h"
#include "io/store/borrowed_buffer.h"

namespace clyoke::exec {

/// Lends a run its caller's inputs and receivers, for as long as this lives.
class CallerMemory {
 public:
  /// Names each of the `inputs` among the files or values of `options`.
  explicit CallerMemory(RunOptions& options);
  CallerMemory(const CallerMemory&) = delete;
  CallerMemory& operator=(const CallerMemory&) = delete;
  ~CallerMemory();

  const io::BorrowedBuffers& borrowed_buffers() const { return borrowed_buffers_; }

 private:
  io::BorrowedBuffers borrowed_buffers_;
};

}  // namespace clyoke::exec
