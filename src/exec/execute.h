#pragma once

#include <memory>

#include "clyoke/run_options.h"
#include "exec/monitor.h"
#include "exec/resources.h"
#include "io/store/borrowed_buffer.h"
#include "job/spec.h"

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

/// Runs a job from start to end on the calling thread, which must be the run's own.
void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor);

}  // namespace clyoke::exec
