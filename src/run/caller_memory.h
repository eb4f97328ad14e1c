#pragma once

#include "clyoke/run_options.h"
#include "io/source/store/loan.h"

namespace clyoke::run {

/// Lends a run its caller's inputs and receivers, for as long as this lives.
class CallerMemory {
 public:
  /// Names each of the `inputs` among the files or values of `options`.
  explicit CallerMemory(RunOptions& options);
  CallerMemory(const CallerMemory&) = delete;
  CallerMemory& operator=(const CallerMemory&) = delete;
  ~CallerMemory();

  const io::Loans& loans() const { return loans_; }

 private:
  io::Loans loans_;
};

}  // namespace clyoke::run
