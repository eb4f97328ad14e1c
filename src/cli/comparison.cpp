#include "cli/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/progress.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

const DeviceReport& busiest_device(const TimedRun& run) {
  return *std::ranges::max_element(run.report.devices, {}, &DeviceReport::records);
}

/// Loading and ending the process count too.
double start_up_of(const TimedRun& run) {
  return run.total_s - run.report.wall_s + run.report.discovery_s + busiest_device(run).open_s;
}

constexpr std::array all_phases = {
    Phase{"start_up_s", "start-up", start_up_of},
    Phase{"compile_s", "compile",
          [](const TimedRun& run) { return busiest_device(run).compile_s; }},
    Phase{"read_s", "read", [](const TimedRun& run) { return run.report.read_s; }},
    Phase{"upload_s", "upload", [](const TimedRun& run) { return busiest_device(run).upload_s; }},
    Phase{"kernel_s", "kernels", [](const TimedRun& run) { return busiest_device(run).kernel_s; }},
    Phase{"download_s", "download",
          [](const TimedRun& run) { return busiest_device(run).download_s; }},
    Phase{"write_s", "write", [](const TimedRun& run) { return run.report.write_s; }},
};

std::vector<std::string> row_of(const Series& series) {
  std::vector<std::string> row{
      series.name, std::to_string(series.runs.size()),
      fmt::format("{:.3f}", series.median(&TimedRun::total_s)),
      fmt::format("{:.3f}-{:.3f}", series.runs.front().total_s, series.runs.back().total_s)};
  for (const Phase& phase : all_phases) {
    row.push_back(fmt::format("{:.3f}", series.median(phase.seconds)));
  }
  row.push_back(brief_number(series.median(&TimedRun::rate)));
  row.emplace_back(name_of(series.typical().limit));
  return row;
}

std::string how_it_ran(const KernelReport& kernel) {
  if (kernel.lanes == 1) return "was not widened: " + kernel.obstacle;
  if (!kernel.is_widened) {
    return "ran one work-item at a time" +
           (kernel.gain ? fmt::format(": widened, it took {:.1f} times as long", 1 / *kernel.gain)
                        : "");
  }
  return fmt::format("was widened to {} work-items at a time", kernel.lanes) +
         (kernel.gain ? fmt::format(", at {:.1f} times the speed", *kernel.gain) : "");
}

/// A line for each kernel on the first CPU that ran any.
std::string widening_of(const std::vector<Series>& all) {
  std::string text;
  for (const Series& series : all) {
    if (series.runs.empty()) continue;
    for (const DeviceReport& device : series.typical().devices) {
      for (const KernelReport& kernel : device.kernels) {
        text += fmt::format("On {}, kernel '{}' {}.\n", device.id, kernel.name, how_it_ran(kernel));
      }
      if (!text.empty()) return text;
    }
  }
  return text;
}

}  // namespace

double TimedRun::rate() const {
  double ready_s = report.wall_s;
  for (const DeviceReport& device : report.devices) {
    ready_s = std::min(ready_s, device.ready_s.value_or(ready_s));
  }
  return static_cast<double>(report.steps.value_or(report.records)) /
         std::max(report.wall_s - ready_s, 1e-6);
}

std::span<const Phase> phases() {
  return all_phases;
}

void Series::add(TimedRun run) {
  const auto place = std::ranges::upper_bound(runs, run.total_s, {}, &TimedRun::total_s);
  runs.insert(place, std::move(run));
}

double Series::median(const std::function<double(const TimedRun&)>& measure) const {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), measure);
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::optional<double> Comparison::efficiency() const {
  double sum = 0;
  for (const Series& alone : std::span(series).first(series.size() - 1)) {
    if (!alone.runs.empty()) sum += alone.median(&TimedRun::rate);
  }
  return sum > 0 ? std::optional(series.back().median(&TimedRun::rate) / sum) : std::nullopt;
}

std::string Comparison::text() const {
  const Report& together = series.back().typical();
  Grid rows{{"devices", "runs", "total", "spread"}};
  for (const Phase& phase : all_phases) rows[0].emplace_back(phase.heading);
  rows[0].emplace_back(together.steps ? "steps/s" : "records/s");
  rows[0].emplace_back("limit");
  std::string failures;
  for (const Series& one : series) {
    if (one.runs.empty()) {
      failures += fmt::format("{} alone failed: {}\n", one.name, one.failure);
    } else {
      rows.push_back(row_of(one));
    }
  }
  Grid shares;
  for (const DeviceReport& device : together.devices) {
    shares.push_back({device.id, device.name,
                      fmt::format("{:5.1f}% of the work", 100 * share_of(device, together)),
                      first_line(device.note)});
  }
  std::string text = fmt::format("{}: medians, in seconds\n{}{}\n{}", together.job, aligned(rows),
                                 failures, aligned(shares));
  if (const auto part = efficiency()) {
    text += fmt::format("Together they reach {:.0f}% of the sum of their rates.\n", 100 * *part);
  }
  return text + widening_of(series) + "\n" + together.advice + "\n";
}

}  // namespace clyoke::cli
