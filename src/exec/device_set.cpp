#include "exec/device_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "job/messages.h"

namespace clyoke::exec {
namespace {

auto workers_on(std::size_t device, std::size_t slots) {
  return std::views::iota(device * slots, (device + 1) * slots);
}

}  // namespace

DeviceSet::DeviceSet(const RunContext& run, const job::Plan& plan, Executor executor)
    : run_(run),
      plan_(plan),
      executor_(std::move(executor)),
      policy_(run.resources.devices.size() * executor_.slots, plan.options.chunk),
      standings_(run.resources.devices.size(), Standing::starting) {
  for (const auto& lazy : run.resources.devices) {
    sessions_.push_back(std::make_shared<DeviceSession>(
        lazy, size(), run.monitor.shared_from_this(), plan.options.share));
  }
}

bool DeviceSet::is_any_starting() const {
  return std::ranges::count(standings_, Standing::starting) > 0;
}

void DeviceSet::keep_in_reserve(std::size_t device, const std::string& note) {
  standings_[device] = Standing::reserve;
  run_.monitor.note(device, note);
}

bool DeviceSet::call_up(std::size_t device) {
  if (standings_[device] != Standing::reserve) return false;
  standings_[device] = Standing::starting;
  run_.monitor.note(device, "");
  return true;
}

void DeviceSet::admit(std::size_t device) {
  if (std::exchange(standings_[device], Standing::working) == Standing::working) return;
  run_.monitor.update([&](Report& it) { it.devices[device].ready_s = run_.monitor.elapsed(); });
}

void DeviceSet::retire(std::size_t device, const Error& why,
                       const std::vector<schedule::Range>& suspects, schedule::Time now) {
  const Standing was = std::exchange(standings_[device], Standing::out);
  if (was == Standing::out) return;
  const LazyDevice& lazy = *run_.resources.devices[device];
  for (const schedule::WorkerId worker : workers_on(device, executor_.slots)) {
    policy_.retire(worker, now);
    if (executor_.is_remote_work_exclusive && lazy.is_remote()) continue;
    for (const schedule::Attempt& attempt : policy_.attempts(worker)) abandon(attempt);
  }
  if (why.kind() == ErrorKind::device) sessions_[device]->discard_device();

  const std::string label = lazy.info().label();
  refusals_.emplace_back(label, why);
  if (refusals_.size() == size()) give_up();
  const auto overlap = [](schedule::Range a, schedule::Range b) {
    return a.begin < b.end && b.begin < a.end;
  };
  if (std::ranges::find_first_of(suspects, suspects_, overlap) != suspects.end()) {
    throw advised({why.kind(), fmt::format("the same work has failed on two devices. {}: {}", label,
                                           why.what())});
  }
  suspects_.insert(suspects_.end(), suspects.begin(), suspects.end());
  const char* const verdict = was == Standing::working ? "retired" : "left out";
  run_.monitor.note(device, fmt::format("{}: {}", verdict, why.what()));
  run_.monitor.warn(fmt::format("{} was {}: {}", label, verdict, advised(why).what()));
}

Error DeviceSet::advised(const Error& error) const {
  if (error.kind() != ErrorKind::device) return error;
  job::Words kernels;
  for (const job::KernelSpec& entry : plan_.spec->run) {
    const std::string name = "'" + job::fill_in(entry.kernel, plan_.parameters, entry.origin) + "'";
    if (!job::contains(kernels, name)) kernels.push_back(name);
  }
  return {error.kind(),
          fmt::format("{}. The cause may be a bug in the kernel{} {}: try `clyoke check`",
                      error.what(), kernels.size() > 1 ? "s" : "", job::listed(kernels))};
}

void DeviceSet::enforce_timeouts(schedule::Time now) {
  for (std::size_t device = 0; device < size(); ++device) {
    const auto why =
        is_out(device) ? std::nullopt : session(device)->lateness(plan_.options.timeout);
    if (!why) continue;
    std::vector<schedule::Range> oldest;
    for (const schedule::WorkerId worker : workers_on(device, executor_.slots)) {
      const std::vector<schedule::Attempt>& held = policy_.attempts(worker);
      if (!held.empty() && held.front().started) oldest.push_back(held.front().work);
    }
    retire(device, oldest.empty() ? *why : Error(why->kind(), executor_.place(oldest[0], *why)),
           oldest, now);
  }
}

void DeviceSet::abandon(schedule::Attempt attempt) {
  if (!attempt.is_needed) return;
  policy_.abandon(attempt.id);
  if (policy_.latest_at(attempt.work.begin) == nullptr) executor_.requeue(attempt.work);
}

void DeviceSet::fail(schedule::AttemptId id, const Error& why, bool is_devices_fault,
                     schedule::Time now) {
  const schedule::Attempt attempt = policy_.dropped(id, now);
  abandon(attempt);
  const Error placed(why.kind(), executor_.place(attempt.work, why));
  if (is_devices_fault) {
    const bool is_suspect = attempt.started && why.kind() == ErrorKind::device;
    retire(id.worker / executor_.slots, placed, std::vector(is_suspect ? 1 : 0, attempt.work), now);
  } else if (attempt.is_needed) {
    // An overtaken attempt may fail only because its input has been let go.
    throw Error(placed);
  }
}

}  // namespace clyoke::exec
