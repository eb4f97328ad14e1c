#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "cli/comparison.h"

namespace clyoke::cli {

/// A process that ended with a status other than 0. The message is what it printed.
struct ProcessFailed : std::runtime_error {
  ProcessFailed(int exit_status, const std::string& message)
      : std::runtime_error(message), status(exit_status) {}
  int status;
};

/// Times `clyoke run` with these arguments as a process of its own, since start-up is part of what
/// users wait for and only a new process has it. Its standard output is thrown away.
TimedRun time_process(const std::vector<std::string>& arguments);

}  // namespace clyoke::cli
