#pragma once

#include <optional>
#include <string>
#include <vector>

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

  /// Blocks until both have ended. A stop signal ends them and this process.
  void add_to(CheckReport& report) const;

  /// What this process is to pose as, if it is one of the two.
  static std::optional<DeviceType> role_of_this_process();

 private:
  std::string oclgrind_;
  std::vector<std::string> arguments_;
};

}  // namespace clyoke::cli
