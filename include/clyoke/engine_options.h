#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace clyoke {

/// Which devices to use. The first three members match the command-line options with their names.
struct EngineOptions {
  std::string platform;
  std::string device;
  /// 0 uses every core.
  std::uint32_t cpu_threads = 0;
  /// Where the compiler's answers and tuning winners are kept, and the devices' rates, by which a
  /// short run need not open a device that would not pay for itself. If it is empty, nothing is
  /// read or kept.
  std::string cache_folder;
  /// Further runs wait for their turn, in the order of `submit`, and hold no memory meanwhile.
  std::size_t most_runs = 32;
  /// Loads a GPU's driver only when a run opens that GPU, which needs a `cache_folder`. It is for a
  /// program that has no other thread yet, and uses OpenCL only through this one Engine.
  bool loads_drivers_on_demand = false;
};

}  // namespace clyoke
