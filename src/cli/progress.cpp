#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cli/process.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

constexpr const char* wipe_line = "\r\x1b[K";
constexpr double rate_window_s = 3;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string rate_text(std::uint64_t records, double seconds) {
  return brief_number(seconds > 0 ? static_cast<double>(records) / seconds : 0) + "/s";
}

std::string share_text(const Report& report, const DeviceReport& device) {
  const double seconds = report.wall_s - device.ready_s.value_or(0);
  if (device.slab > 0) {
    return fmt::format("{:5.1f}% of the grid, steps at {}", 100 * device.slab,
                       rate_text(device.steps, seconds));
  }
  if (report.steps) {
    return fmt::format("{}, steps at {}", counted(device.records, "member"),
                       rate_text(device.steps, seconds));
  }
  const double share = share_of(device, report);
  return fmt::format("{:5.1f}% in {}, {}", 100 * share, counted(device.chunks, "chunk"),
                     rate_text(device.records, seconds));
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (!recent_.empty()) tell_user(wipe_line);
}

void ProgressBar::draw(const Progress& progress) {
  const Report& now = progress.so_far;
  recent_.push_back(progress);
  while (now.wall_s - recent_.front().so_far.wall_s > rate_window_s) recent_.pop_front();
  const Progress& earlier = recent_.front();
  const double seconds = now.wall_s - earlier.so_far.wall_s;

  std::string line;
  if (progress.fraction) {
    constexpr int width = 16;
    const auto filled = static_cast<std::size_t>(*progress.fraction * width);
    line = fmt::format("[{:<{}}] {:3.0f}%  ", std::string(filled, '#'), width,
                       100 * *progress.fraction);
    const double gained = *progress.fraction - earlier.fraction.value_or(0);
    if (gained > 0 && seconds > 0) {
      line += brief_time((1 - *progress.fraction) / gained * seconds) + " left  ";
    }
  }
  const auto work = now.steps ? &DeviceReport::steps : &DeviceReport::records;
  auto steps = static_cast<double>(now.resumed_steps);
  for (const DeviceReport& device : now.devices)
    steps += static_cast<double>(device.steps) * (device.slab > 0 ? device.slab : 1);
  line += now.steps ? brief_number(std::round(steps)) + " steps"
                    : brief_number(static_cast<double>(now.records)) + " records";
  for (std::size_t i = 0; i < now.devices.size(); ++i) {
    const DeviceReport& device = now.devices[i];
    std::string state = rate_text(device.*work - earlier.so_far.devices[i].*work, seconds);
    if (!device.ready_s) state = device.note.empty() ? "starting" : "out";
    line += fmt::format(" | {} {}", device.id, state);
  }
  tell_user(wipe_line + line.substr(0, terminal_width() - 1));
}

double share_of(const DeviceReport& device, const Report& report) {
  return static_cast<double>(device.records) /
         static_cast<double>(std::max<std::uint64_t>(report.records - report.resumed_records, 1));
}

std::string summary_of(const Report& report) {
  Grid rows;
  for (const DeviceReport& device : report.devices) {
    const std::string note = first_line(device.note);
    rows.push_back({device.id, device.name + (device.host.empty() ? "" : " on " + device.host),
                    device.chunks == 0 && device.slab == 0
                        ? "no work: " + note
                        : share_text(report, device) + (note.empty() ? "" : "; " + note)});
  }
  const std::uint64_t work =
      report.steps ? *report.steps - report.resumed_steps : report.records - report.resumed_records;
  std::string remarks;
  if (!report.whole_reason.empty()) {
    remarks += fmt::format("  ran whole on one device, because of {}\n", report.whole_reason);
  }
  if (!report.length_parameter.empty()) {
    remarks += fmt::format("  {} was set to {}, the number of records\n", report.length_parameter,
                           report.records);
  }
  return fmt::format("{}: {} in {} ({}), limited by {}\n{}{}", report.job,
                     counted(work, report.steps ? "step" : "record"), brief_time(report.wall_s),
                     rate_text(work, report.wall_s), name_of(report.limit), aligned(rows, "  "),
                     remarks);
}

}  // namespace clyoke::cli
