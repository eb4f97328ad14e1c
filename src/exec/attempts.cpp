#include "exec/attempts.h"

#include <algorithm>
#include <ranges>

namespace clyoke::exec {
namespace {

auto workers_on(std::size_t device, std::size_t slots) {
  return std::views::iota(device * slots, (device + 1) * slots);
}

}  // namespace

Attempts::Attempts(const Resources& resources, Monitor& monitor, const job::Plan& plan,
                   Executor executor)
    : resources_(resources),
      executor_(std::move(executor)),
      devices_(resources, monitor, plan),
      policy_(devices_.size() * executor_.slots, plan.options.chunk) {}

void Attempts::abandon(schedule::Attempt attempt) {
  if (!attempt.is_needed) return;
  policy_.abandon(attempt.id);
  if (policy_.latest_at(attempt.work.begin) == nullptr) executor_.requeue(attempt.work);
}

void Attempts::fail(schedule::AttemptId id, const Error& why, bool is_devices_fault,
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

void Attempts::retire(std::size_t device, const Error& why,
                      const std::vector<schedule::Range>& suspects, schedule::Time now) {
  if (devices_.is_out(device)) return;
  const bool keeps_work =
      executor_.is_remote_work_exclusive && resources_.devices[device]->is_remote();
  for (const schedule::WorkerId worker : workers_on(device, executor_.slots)) {
    policy_.retire(worker, now);
    if (keeps_work) continue;
    for (const schedule::Attempt& attempt : policy_.attempts(worker)) abandon(attempt);
  }
  const auto overlap = [](schedule::Range a, schedule::Range b) {
    return a.begin < b.end && b.begin < a.end;
  };
  const bool has_failed_before =
      std::ranges::find_first_of(suspects, suspects_, overlap) != suspects.end();
  suspects_.insert(suspects_.end(), suspects.begin(), suspects.end());
  devices_.fail(device, why, has_failed_before);
}

void Attempts::enforce_timeouts(schedule::Time now) {
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    const std::optional<Error> why = devices_.lateness(device);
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

}  // namespace clyoke::exec
