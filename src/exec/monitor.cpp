#include "exec/monitor.h"

#include <algorithm>
#include <utility>

namespace clyoke::exec {

namespace {

bool is_hosts(Activity activity) {
  return activity == Activity::read || activity == Activity::write;
}

double& seconds_of(Report& report, Activity activity, std::optional<std::size_t> device) {
  if (is_hosts(activity)) return activity == Activity::read ? report.read_s : report.write_s;
  DeviceReport& own = report.devices[device.value()];
  switch (activity) {
    case Activity::upload:
      return own.upload_s;
    case Activity::download:
      return own.download_s;
    case Activity::open:
      return own.open_s;
    case Activity::compile:
      return own.compile_s;
    default:
      return own.kernel_s;
  }
}

}  // namespace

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

Monitor::Monitor(std::string job, const std::vector<DeviceInfo>& devices, bool keeps_timeline)
    : keeps_timeline_(keeps_timeline) {
  progress_.so_far.job = std::move(job);
  for (const DeviceInfo& info : devices) {
    progress_.so_far.devices.push_back({.id = info.id,
                                        .name = info.name,
                                        .type = info.type,
                                        .units = info.units,
                                        .host = info.host});
  }
}

void Monitor::start_clock() {
  const std::scoped_lock lock(mutex_);
  began_ = device::Clock::now();
}

double Monitor::elapsed() const {
  return std::chrono::duration<double>(device::Clock::now() - began_).count();
}

void Monitor::record(std::optional<std::size_t> device, std::span<const device::Interval> intervals,
                     const device::Load& load) {
  constexpr std::size_t longest_timeline = 500'000;
  const auto since_start = [this](device::Clock::time_point time) {
    return std::chrono::duration<double>(time - began_).count();
  };
  const std::scoped_lock lock(mutex_);
  if (finished_) return;
  Report& report = progress_.so_far;
  for (const device::Interval& interval : intervals) {
    CoveredTime& busy =
        busy_[{interval.activity, is_hosts(interval.activity) ? 0 : device.value()}];
    busy.add(interval.begin, interval.end);
    seconds_of(report, interval.activity, device) = busy.seconds();
    if (!keeps_timeline_) continue;
    timeline_.push_back({interval.activity, interval.what, device, interval.queue,
                         since_start(interval.begin), since_start(interval.end)});
    keeps_timeline_ = timeline_.size() < longest_timeline;
    if (!keeps_timeline_)
      report.warnings.emplace_back("the trace holds only the first 500,000 events");
  }
  if (!device) return;
  DeviceReport& own = report.devices[*device];
  own.launches += load.launches;
  own.occupancy = std::max(own.occupancy, load.occupancy);
}

void Monitor::record_wait(device::Clock::time_point since, std::string what) {
  const device::Interval wait{Activity::read, since, device::Clock::now(), std::move(what)};
  record(std::nullopt, {&wait, 1});
}

void Monitor::count_resumed(std::uint64_t records, std::uint64_t steps) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.records += records;
  progress_.so_far.resumed_records += records;
  progress_.so_far.resumed_steps += steps;
}

void Monitor::start_over() {
  const std::scoped_lock lock(mutex_);
  Report& report = progress_.so_far;
  report.records = report.resumed_records = 0;
  for (DeviceReport& device : report.devices) device.records = device.chunks = 0;
  progress_.fraction = 0;
}

void Monitor::note_resumable() {
  const std::scoped_lock lock(mutex_);
  progress_.can_resume = true;
}

void Monitor::credit(std::size_t device, std::uint64_t records) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.devices[device].records += records;
  ++progress_.so_far.devices[device].chunks;
}

void Monitor::advance(std::uint64_t records, std::optional<double> fraction) {
  const std::scoped_lock lock(mutex_);
  progress_.so_far.records += records;
  progress_.fraction = fraction;
}

std::pair<std::vector<Span>, device::Load> Monitor::take_activity() {
  const std::scoped_lock lock(mutex_);
  DeviceReport& device = progress_.so_far.devices.front();
  return {std::exchange(timeline_, {}), {std::exchange(device.launches, 0), device.occupancy}};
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
    if (device.chunks > 0 || device.slab > 0 || !device.note.empty()) continue;
    if (report.records == report.resumed_records) {
      device.note = "there was no work";
    } else {
      device.note = device.ready_s ? "the others could finish sooner without it"
                                   : "it was still starting when the run ended";
    }
  }
  Report whole = report;
  whole.timeline = std::move(timeline_);
  return whole;
}

}  // namespace clyoke::exec
