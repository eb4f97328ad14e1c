#pragma once

#include <optional>
#include <string>

#include "driver.h"

namespace layer {

/// Each comes from the variable LAYER_ + its name in capitals. A switch is on when set to 1.
struct Settings {
  /// The number, in its platform, of the device that the rest applies to. By default, every device.
  std::optional<long> device;
  /// A file that gets a line with the function's name for each call that concerns the device.
  std::string log;
  /// A file that gets a line with the first dimension of each launch's range and work-group.
  std::string launch_log;
  /// A folder that gets each source that is built for it.
  std::string sources;

  /// It says that it is a GPU, so that data is copied and GPU kernels are built.
  bool gpu = false;
  bool no_fp64 = false;
  /// It reports a vector width of 1 and no sub-devices, as Mesa's rusticl does for a CPU.
  bool scalar = false;
  /// A platform with one device has a sub-device of it as its second.
  bool twins = false;
  /// Oclgrind's platform passes for that of a GPU, with its other facts unchanged.
  bool oclgrind_as_gpu = false;
  /// An extra first platform has no device.
  bool empty_platform = false;

  /// The bytes that it allows in one buffer.
  std::optional<long> memory;
  /// It refuses buffers beyond this many live bytes, without having said so. Host memory is free.
  std::optional<long> total_memory;
  /// The private memory that it reports for each work-item of any kernel.
  std::optional<long> private_memory;
  bool no_pinning = false;

  /// The function that fails, or "event": a launch is accepted and never runs, and its event ends
  /// with `fail_status`. Later commands in its queue complete, as on AMD's driver.
  std::string fail_call;
  /// The first of those calls to fail, from 1.
  std::optional<long> fail_at;
  /// How many fail. By default all later ones do, or just one with `context_lost`.
  std::optional<long> fail_count;
  cl_int fail_status = CL_OUT_OF_RESOURCES;
  /// After a failure, every call on that context fails. A new context works.
  bool context_lost = false;

  /// This launch and all later ones never start.
  std::optional<long> hang_at;
  /// This launch is cut off by a reset. The events of its queue stay submitted, and only a wait for
  /// one reports the failure, as on Intel's GPU driver.
  std::optional<long> reset_at;
  /// Nothing runs until its queue is flushed or waited for.
  bool lazy = false;
  /// Events of another context are rejected.
  bool strict_events = false;
  /// From LAYER_SLOW: "500" adds that many microseconds to a launch, and "4x" multiplies its time.
  double slow_microseconds = 0;
  double slow_factor = 1;
};

const Settings& settings();

}  // namespace layer
