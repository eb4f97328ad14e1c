#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clyoke/device_info.h"

namespace clyoke {

/// How a CPU ran one kernel.
struct KernelReport {
  std::string name;
  /// The work-items that its widened form runs at once, or 1 if it has none.
  std::uint32_t lanes = 1;
  /// False also if its plain form was faster.
  bool is_widened = false;
  /// The plain form's time over the widened one's, once both have been timed.
  std::optional<double> gain;
  /// Why it has no widened form, mostly as "file:line: cause".
  std::string obstacle;
};

/// What one selected device did in a run.
struct DeviceReport {
  std::string id;
  std::string name;
  DeviceType type = DeviceType::cpu;
  std::uint32_t units = 1;
  /// Only results that were used count.
  std::uint64_t records = 0;
  std::uint64_t chunks = 0;
  /// The steps of resident jobs that it ran, whether or not they were used.
  std::uint64_t steps = 0;
  /// Its part of the grid, from 0 to 1, if the run ended split among devices. Otherwise 0.
  double slab = 0;
  /// When it was ready for work, in seconds after the run began.
  std::optional<double> ready_s;
  /// The time during which at least one such command ran, by the device's own clock. Without a
  /// trace, a loop or a small repeated run is timed by whole batches, which count as kernels.
  double upload_s = 0;
  double kernel_s = 0;
  double download_s = 0;
  /// The time that it took to open, and to build the job and run its setup kernels.
  double open_s = 0;
  double compile_s = 0;
  /// Kernel launches, and the work-items of the widest as a share of what fills the device.
  std::uint64_t launches = 0;
  double occupancy = 0;
  /// Why it took no work, or stopped taking any.
  std::string note;
  /// The machine that it is in, under MPI.
  std::string host;
  /// For a CPU of this machine.
  std::vector<KernelReport> kernels;
  /// Those of its `steps` that ran many to a launch, and what ruled that out if it was tried.
  std::uint64_t fused_steps = 0;
  std::string fusion_obstacle;
  /// The time that those steps took.
  double fused_s = 0;
};

enum class Activity : std::uint8_t { upload, kernel, download, read, write, open, compile };

/// One thing that happened in a run. Times are in seconds after the run began.
struct Span {
  Activity activity = Activity::kernel;
  /// Such as "kernel 'scale'". It may be empty.
  std::string what;
  /// An index into `Report::devices`. Writing belongs to none.
  std::optional<std::size_t> device;
  /// Tells a device's queues apart.
  std::uint32_t lane = 0;
  double begin_s = 0;
  double end_s = 0;
};

/// What a run spent most of its time on, or waiting for.
enum class Limit : std::uint8_t {
  start_up,
  reading,
  writing,
  bus,
  launch_overhead,
  work_items,
  kernel
};

constexpr std::string_view name_of(Limit limit) {
  constexpr std::array<std::string_view, 7> names = {
      "start-up",           "reading",   "writing", "the bus", "launch overhead",
      "too few work-items", "the kernel"};
  return names[static_cast<std::size_t>(limit)];
}

struct Report {
  std::string job;
  double wall_s = 0;
  /// The part of that before the run began: see `count_earlier_start`.
  double discovery_s = 0;
  /// A resident job's records are its members.
  std::uint64_t records = 0;
  /// Those of them that the run which this one resumed had finished.
  std::uint64_t resumed_records = 0;
  /// For a resident job: the steps of its members, and the time that their loops took, both summed.
  std::optional<std::uint64_t> steps;
  double stepping_s = 0;
  /// Those of the steps that the run which this one resumed had made.
  std::uint64_t resumed_steps = 0;
  /// The time during which some input was being read or waited for, and some output written.
  double read_s = 0;
  double write_s = 0;
  Limit limit = Limit::start_up;
  /// A sentence on that limit, and what to try.
  std::string advice;
  /// If a stream ran whole on one device: why, as "file:line: cause".
  std::string whole_reason;
  /// The parameter of a bare kernel, if any, that was left unset and became the number of records.
  std::string length_parameter;
  std::vector<DeviceReport> devices;
  std::vector<std::string> warnings;
  /// False if a loop ran out of steps before it converged. Its results are saved all the same.
  bool converged = true;
  /// Empty unless `RunOptions::trace` is set.
  std::vector<Span> timeline;
};

/// Adds time that passed before the run, such as making its Engine, to the report's start-up.
void count_earlier_start(Report& report, double seconds);

struct Progress {
  Report so_far;
  /// From 0 to 1, if the size of the work is known.
  std::optional<double> fraction;
  /// If the run stops short of its end, `RunOptions::resume` can go on from a checkpoint.
  bool can_resume = false;
};

}  // namespace clyoke
