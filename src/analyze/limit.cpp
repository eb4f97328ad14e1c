#include "analyze/limit.h"

#include <fmt/core.h>

#include <algorithm>

namespace clyoke::analyze {
namespace {

/// A launch that takes less than this, with its share of the transfers, is mostly the driver's.
double launch_floor_s(const DeviceReport& device, bool is_chained) {
  if (device.type == DeviceType::cpu) return is_chained ? 120e-6 : 400e-6;
  return is_chained ? 12e-6 : 100e-6;
}

struct Verdict {
  Limit limit;
  std::string advice;
};

/// Divides a run into its start-up and its work, and finds what was busy for most of the work.
class Diagnosis {
 public:
  explicit Diagnosis(const Report& report)
      : report_(report),
        leader_(*std::ranges::max_element(report.devices, {}, &DeviceReport::records)) {
    const double ready_s = leader_.ready_s.value_or(report.wall_s);
    // Tables are read before a device is ready, and that is not the drivers' time.
    start_up_s_ = std::min(
        ready_s,
        std::max(report.discovery_s + leader_.open_s + leader_.compile_s, ready_s - report.read_s));
    work_s_ = std::max(report.wall_s - start_up_s_, 1e-9);
  }

  Verdict verdict() const {
    if (start_up_s_ >= work_s_ || leader_.records == 0) return start_up();
    const bool is_resident = report_.steps.has_value();
    const double computing_s = leader_.kernel_s;
    const double moving_s =
        leader_.type == DeviceType::cpu ? 0 : std::max(leader_.upload_s, leader_.download_s);
    const double busiest_s = std::max({computing_s, moving_s, report_.read_s, report_.write_s});
    const double launch_s = (is_resident ? computing_s : work_s_) /
                            static_cast<double>(std::max<std::uint64_t>(leader_.launches, 1));
    const bool is_host_bound = std::max(report_.read_s, report_.write_s) > 0.7 * work_s_;
    // A few launches cost nothing, however short they are.
    if (leader_.launches >= 100 && launch_s < launch_floor_s(leader_, is_resident) &&
        (busiest_s == computing_s || (!is_resident && !is_host_bound))) {
      return launch_overhead(launch_s, is_resident);
    }
    // What is left is drivers warming up: first launches, and pinning memory.
    if (busiest_s < 0.3 * work_s_ && work_s_ < 1) return start_up();
    // A busy device keeps the readers and the bus busy too, and never the other way round.
    if (computing_s > 0.9 * busiest_s) return leader_.occupancy < 0.5 ? work_items() : kernel();
    if (busiest_s == report_.write_s) return writing();
    return moving_s > 0.7 * busiest_s ? bus(moving_s) : reading();
  }

 private:
  double percent(double seconds) const { return std::min(100 * seconds / work_s_, 100.0); }

  Verdict start_up() const {
    return {Limit::start_up,
            fmt::format("Start-up limits this run: finding drivers, opening devices and compiling "
                        "took {:.2g} of its {:.2g} s. Give each run more input, or make many runs "
                        "in one process with `clyoke batch`.",
                        start_up_s_, report_.wall_s)};
  }

  Verdict launch_overhead(double launch_s, bool is_resident) const {
    return {Limit::launch_overhead,
            fmt::format("Launch overhead limits this run: {} launches on {} took {:.0f} us each, "
                        "near the least that a driver needs. {}",
                        leader_.launches, leader_.id, launch_s * 1e6,
                        is_resident ? "Fuse the kernels of a step, use a larger grid, or run "
                                      "several at once with --sweep."
                                    : "Raise --chunk, or leave it out.")};
  }

  Verdict work_items() const {
    return {Limit::work_items,
            fmt::format("Too few work-items limit this run: the widest launch could fill {:.1f}% "
                        "of {}. Split each record over more work-items, or give more at once.",
                        100 * leader_.occupancy, leader_.id)};
  }

  Verdict kernel() const {
    return {Limit::kernel,
            fmt::format("The kernel limits this run: {} was computing for {:.0f}% of the time "
                        "after start-up. Try `clyoke tune`{}.",
                        leader_.id, percent(leader_.kernel_s),
                        leader_.type == DeviceType::cpu
                            ? ", and vector types such as float8, which a CPU needs in loops"
                            : ", and let neighbouring work-items read neighbouring memory")};
  }

  Verdict bus(double moving_s) const {
    return {Limit::bus,
            fmt::format("The bus limits this run: {} was moving data for {:.0f}% of the time after "
                        "start-up, and computing for {:.0f}%. Move fewer bytes, chain more work "
                        "in one job, or use the CPU.",
                        leader_.id, percent(moving_s), percent(leader_.kernel_s))};
  }

  Verdict reading() const {
    return {Limit::reading,
            fmt::format("Reading limits this run: input was being read or waited for during "
                        "{:.0f}% of the time after start-up, and {} was computing for {:.0f}%. "
                        "Plain and binary files are faster than pipes, archives and numbers as "
                        "text.",
                        percent(report_.read_s), leader_.id, percent(leader_.kernel_s))};
  }

  Verdict writing() const {
    return {Limit::writing,
            fmt::format("Writing limits this run: it went on for {:.0f}% of the time after "
                        "start-up. Write .npy rather than text, keep fewer rows with --where, or "
                        "use a faster disk or reader.",
                        percent(report_.write_s))};
  }

  const Report& report_;
  /// The device that did the most.
  const DeviceReport& leader_;
  double start_up_s_;
  double work_s_;
};

}  // namespace

void name_limit(Report& report) {
  if (report.devices.empty()) return;
  Verdict verdict = Diagnosis(report).verdict();
  report.limit = verdict.limit;
  report.advice = std::move(verdict.advice);
}

}  // namespace clyoke::analyze
