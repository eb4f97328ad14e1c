#pragma once

#include <optional>
#include <string>

#include "cli/child_process.h"
#include "cli/commands.h"
#include "clyoke/analysis.h"

namespace clyoke::cli {

/// Runs this `check` command again under Oclgrind, once as for a CPU and once as for a GPU. Those
/// are processes of their own, since Oclgrind replaces the drivers, and since they must still work
/// after a kernel has crashed this one.
class DeepCheck {
 public:
  /// Throws ErrorKind::arguments if Oclgrind is not installed.
  explicit DeepCheck(Arguments arguments);

  /// Blocks until both have ended, and returns whether either got through. A stop signal ends them
  /// and this process.
  bool add_to(CheckReport& report) const;

  /// What this process is to pose as, if it is one of the two.
  static std::optional<DeviceType> role_of_this_process();

 private:
  std::string oclgrind_;
  /// This program's, with standard input as it stood before the check read it.
  ChildCommand check_;
};

}  // namespace clyoke::cli
