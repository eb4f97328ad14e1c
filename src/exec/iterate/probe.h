#pragma once

#include <cstdint>
#include <string>

#include "exec/prepare/device_job.h"

namespace clyoke::exec {

/// One element of a state buffer, recorded after every step.
struct Probe {
  /// Reads text such as "tissue_v[15,0]". Throws ErrorKind::arguments.
  Probe(const std::string& text, const DeviceJob& job);

  /// The text without its spaces.
  std::string name;
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
  std::size_t size = 0;
};

}  // namespace clyoke::exec
