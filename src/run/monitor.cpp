#include "run/monitor.h"

#include <algorithm>

namespace clyoke::run {

void CoveredTime::add(device::Clock::time_point begin, device::Clock::time_point end) {
  if (end <= begin) return;
  auto next = recent_.upper_bound(end);
  while (next != recent_.begin() && std::prev(next)->second >= begin) {
    const auto [other_begin, other_end] = *std::prev(next);
    recent_.erase(std::prev(next));
    total_ -= other_end - other_begin;
    begin = std::min(begin, other_begin);
    end = std::max(end, other_end);
  }
  recent_.emplace(begin, end);
  total_ += end - begin;
  constexpr std::size_t remembered = 256;
  if (recent_.size() > remembered) recent_.erase(recent_.begin());
}

Monitor::Monitor(std::string job, const std::vector<DeviceInfo>& devices) : busy_(devices.size()) {
  progress_.so_far.job = std::move(job);
  for (const DeviceInfo& info : devices) progress_.so_far.devices.push_back({info.id, info.name});
}

double Monitor::elapsed() const {
  return std::chrono::duration<double>(device::Clock::now() - began_).count();
}

void Monitor::device_ready(std::size_t device) {
  const std::scoped_lock lock(mutex_);
  DeviceReport& report = progress_.so_far.devices[device];
  if (!report.ready_s) report.ready_s = elapsed();
}

void Monitor::device_worked(std::size_t device, const std::vector<device::Interval>& intervals) {
  const std::scoped_lock lock(mutex_);
  const auto busy = [&](device::Activity activity) -> CoveredTime& {
    return busy_[device][static_cast<std::size_t>(activity)];
  };
  for (const auto& interval : intervals) busy(interval.activity).add(interval.begin, interval.end);
  DeviceReport& report = progress_.so_far.devices[device];
  report.upload_s = busy(device::Activity::upload).seconds();
  report.kernel_s = busy(device::Activity::kernel).seconds();
  report.download_s = busy(device::Activity::download).seconds();
}

void Monitor::credit(std::size_t device, std::uint64_t records) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.devices[device].records += records;
  ++progress_.so_far.devices[device].chunks;
}

void Monitor::count_steps(std::size_t device, std::uint64_t steps) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.devices[device].steps += steps;
}

void Monitor::count_loop(std::uint64_t steps, double seconds) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.steps = progress_.so_far.steps.value_or(0) + steps;
  progress_.so_far.stepping_s += seconds;
}

void Monitor::fall_short(std::string text) {
  warn(std::move(text));
  const std::scoped_lock lock(mutex_);
  progress_.so_far.converged = false;
}

void Monitor::note(std::size_t device, std::string text) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.devices[device].note = std::move(text);
}

void Monitor::warn(std::string text) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.warnings.push_back(std::move(text));
}

void Monitor::advance(std::uint64_t records, std::optional<double> fraction) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.records += records;
  progress_.fraction = fraction;
}

Progress Monitor::snapshot() const {
  const std::scoped_lock lock(mutex_);
  Progress progress = progress_;
  if (!finished_) progress.so_far.wall_s = elapsed();
  return progress;
}

Report Monitor::finish() {
  const std::scoped_lock lock(mutex_);
  finished_ = true;
  progress_.fraction = 1;
  Report& report = progress_.so_far;
  report.wall_s = elapsed();
  for (DeviceReport& device : report.devices) {
    if (device.chunks > 0 || !device.note.empty()) continue;
    if (report.records == 0) {
      device.note = "there was no work";
    } else {
      device.note = device.ready_s ? "the others could finish sooner without it"
                                   : "it was still starting when the run ended";
    }
  }
  return report;
}

}  // namespace clyoke::run
