#pragma once

#include <functional>

#include "cli/flags.h"
#include "clyoke/engine.h"

namespace clyoke::cli {

/// How another program changes `clyoke run`.
struct RunSite {
  /// Called before the run is submitted.
  std::function<void(Engine&, const Job&, const RunOptions&)> prepare = [](auto&&...) {};
  /// Called often while it goes on. What it throws ends the run.
  std::function<void()> check = [] {};
  /// Nothing else in the process has threads or uses OpenCL.
  bool is_whole_process = false;
};

Flags read_run_command(Arguments arguments);
/// Ends the process, unless it only shows a job's help.
void run_at(const RunSite& site, Arguments arguments);

}  // namespace clyoke::cli
