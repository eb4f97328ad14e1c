#include "analyze/analyze.h"

#include <fmt/core.h>

#include <algorithm>

namespace clyoke::analyze {
namespace {

/// A launch that takes less than this, with its share of the transfers, is mostly the driver's.
double launch_floor_s(const DeviceReport& device, bool is_chained) {
  if (device.type == DeviceType::cpu) return is_chained ? 120e-6 : 400e-6;
  return is_chained ? 12e-6 : 100e-6;
}

/// Divides a run into its start-up and its work.
struct Diagnosis {
  explicit Diagnosis(const Report& measured)
      : report(measured),
        leader(*std::ranges::max_element(report.devices, {}, &DeviceReport::records)) {
    const double ready_s = leader.ready_s.value_or(report.wall_s);
    // Tables are read before a device is ready, and that is not the drivers' time.
    start_up_s = std::min(ready_s, std::max(report.discovery_s + leader.open_s + leader.compile_s,
                                            ready_s - report.read_s));
    work_s = std::max(report.wall_s - start_up_s, 1e-9);
    launch_s = (is_resident ? leader.kernel_s : work_s) /
               static_cast<double>(std::max<std::uint64_t>(leader.launches, 1));
  }

  /// What was busy for most of the work.
  Limit limit() const {
    if (start_up_s >= work_s || leader.records == 0) return Limit::start_up;
    const double busiest_s = std::max({leader.kernel_s, moving_s, report.read_s, report.write_s});
    const bool is_host_bound = std::max(report.read_s, report.write_s) > 0.7 * work_s;
    // Trials of plain launches outnumber a loop's fused ones, and hide how long those are.
    const bool is_fused = leader.fused_s > leader.kernel_s / 2;
    // A few launches cost nothing, however short they are.
    if (!is_fused && leader.launches >= 100 && launch_s < launch_floor_s(leader, is_resident) &&
        (busiest_s == leader.kernel_s || (!is_resident && !is_host_bound))) {
      return Limit::launch_overhead;
    }
    // What is left is drivers warming up: first launches, and pinning memory.
    if (busiest_s < 0.3 * work_s && work_s < 1) return Limit::start_up;
    // A busy device keeps the readers and the bus busy too, and never the other way round.
    if (leader.kernel_s > 0.9 * busiest_s)
      return leader.occupancy < 0.5 ? Limit::work_items : Limit::kernel;
    if (busiest_s == report.write_s) return Limit::writing;
    return moving_s > 0.7 * busiest_s ? Limit::bus : Limit::reading;
  }

  std::string advice() const {
    const auto percent = [this](double seconds) { return std::min(100 * seconds / work_s, 100.0); };
    switch (limit()) {
      case Limit::launch_overhead:
        return fmt::format(
            "Launch overhead limits this run: {} launches on {} took {:.0f} us each, near the "
            "least that a driver needs. {}",
            leader.launches, leader.id, launch_s * 1e6,
            is_resident ? "Fuse the kernels of a step, use a larger grid, or run several at once "
                          "with --sweep."
                        : "Raise --chunk, or leave it out.");
      case Limit::work_items:
        return fmt::format(
            "Too few work-items limit this run: the widest launch could fill {:.1f}% of {}. Split "
            "each record over more work-items, or give more at once.",
            100 * leader.occupancy, leader.id);
      case Limit::kernel:
        return fmt::format(
            "The kernel limits this run: {} was computing for {:.0f}% of the time after start-up. "
            "Try `clyoke tune`{}.",
            leader.id, percent(leader.kernel_s),
            is_cpu ? ", and see in `clyoke bench` whether the kernel runs in vectors"
                   : ", and let neighbouring work-items read neighbouring memory");
      case Limit::bus:
        return fmt::format(
            "The bus limits this run: {} was moving data for {:.0f}% of the time after start-up, "
            "and computing for {:.0f}%. Move fewer bytes, chain more work in one job, or use the "
            "CPU.",
            leader.id, percent(moving_s), percent(leader.kernel_s));
      case Limit::reading:
        return fmt::format(
            "Reading limits this run: input was being read or waited for during {:.0f}% of the "
            "time after start-up, and {} was computing for {:.0f}%. Plain and binary files are "
            "faster than pipes, archives and numbers as text.",
            percent(report.read_s), leader.id, percent(leader.kernel_s));
      case Limit::writing:
        return fmt::format(
            "Writing limits this run: it went on for {:.0f}% of the time after start-up. Write "
            ".npy rather than text, keep fewer rows with --where, or use a faster disk or reader.",
            percent(report.write_s));
      default:
        return fmt::format(
            "Start-up limits this run: finding drivers, opening devices and compiling took {:.2g} "
            "of its {:.2g} s. Give each run more input, or make many runs in one process with "
            "`clyoke batch`.",
            start_up_s, report.wall_s);
    }
  }

  const Report& report;
  /// The device that did the most.
  const DeviceReport& leader;
  const bool is_resident = report.steps.has_value();
  const bool is_cpu = leader.type == DeviceType::cpu;
  const double moving_s = is_cpu ? 0 : std::max(leader.upload_s, leader.download_s);
  double start_up_s;
  double work_s;
  double launch_s;
};

}  // namespace

void name_limit(Report& report) {
  if (report.devices.empty()) return;
  const Diagnosis diagnosis(report);
  report.limit = diagnosis.limit();
  report.advice = diagnosis.advice();
}

}  // namespace clyoke::analyze
