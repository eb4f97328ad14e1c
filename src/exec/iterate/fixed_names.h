#pragma once

#include <map>
#include <string>

#include "exec/prepare/device_job.h"

namespace clyoke::exec {

/// The parameters and buffers that a prepared resident job has been shaped by, so that changing one
/// would leave something stale. Each comes with its reason, such as "sets the shape of 'v'".
struct FixedNames {
  explicit FixedNames(const DeviceJob& job);

  std::map<std::string, std::string> fixed;
  /// Those that only gave a state its first values. Changing one does no harm, and nothing else.
  std::map<std::string, std::string> spent;
};

}  // namespace clyoke::exec
