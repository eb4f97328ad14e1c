#include "exec/device_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/messages.h"

namespace clyoke::exec {

namespace {

std::string advice_on(const job::Plan& plan) {
  job::Words kernels;
  for (const job::KernelSpec& entry : plan.spec->run) {
    const std::string name = "'" + job::fill_in(entry.kernel, plan.parameters, entry.origin) + "'";
    if (!job::contains(kernels, name)) kernels.push_back(name);
  }
  return fmt::format("The cause may be a bug in the kernel{} {}: try `clyoke check`",
                     kernels.size() > 1 ? "s" : "", job::listed(kernels));
}

}  // namespace

DeviceSet::DeviceSet(const Resources& resources, Monitor& monitor, const job::Plan& plan)
    : monitor_(monitor), timeout_(plan.options.timeout), advice_(advice_on(plan)) {
  for (const auto& lazy : resources.devices) {
    entries_.push_back({lazy->info().label(), std::make_shared<DeviceSession>(
                                                  lazy, entries_.size(), monitor.shared_from_this(),
                                                  plan.options.share)});
  }
}

bool DeviceSet::is_settled() const {
  return std::ranges::count(entries_, Standing::starting, &Entry::standing) == 0;
}

void DeviceSet::keep_in_reserve(std::size_t device) {
  entries_[device].standing = Standing::reserve;
  monitor_.note(device, "not started, because the run was predicted to end sooner without it");
}

std::vector<std::size_t> DeviceSet::call_up_reserves() {
  std::vector<std::size_t> called;
  for (std::size_t device = 0; device < entries_.size(); ++device) {
    if (entries_[device].standing != Standing::reserve) continue;
    entries_[device].standing = Standing::starting;
    monitor_.note(device, "");
    called.push_back(device);
  }
  return called;
}

void DeviceSet::admit(std::size_t device) {
  if (is_out(device)) return;
  entries_[device].standing = Standing::working;
  monitor_.device_ready(device);
}

void DeviceSet::fail(std::size_t device, const Error& why, bool is_fatal) {
  if (is_out(device)) return;
  Entry& entry = entries_[device];
  const char* const verdict = entry.standing == Standing::working ? "retired" : "left out";
  entry.standing = Standing::out;
  if (why.kind() == ErrorKind::device) entry.session->condemn_device();
  refusals_.add(entry.label, why);
  const auto advised = [this](const Error& error) {
    return error.kind() == ErrorKind::device ? Error(error.kind(), error.what() + (". " + advice_))
                                             : error;
  };
  if (refusals_.count() == entries_.size()) throw advised(refusals_.combined());
  if (is_fatal) {
    throw advised({why.kind(), fmt::format("the same work has failed on two devices. {}: {}",
                                           entry.label, why.what())});
  }
  monitor_.note(device, fmt::format("{}: {}", verdict, why.what()));
  monitor_.warn(fmt::format("{} was {}: {}", entry.label, verdict, advised(why).what()));
}

}  // namespace clyoke::exec
