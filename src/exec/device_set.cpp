#include "exec/device_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/messages.h"
#include "job/placeholders.h"

namespace clyoke::exec {

namespace {

std::string advice_on(const job::Instance& instance) {
  job::Words kernels;
  for (const job::KernelSpec& entry : instance.spec->run) {
    const std::string name =
        "'" + job::fill_in(entry.kernel, instance.parameters, entry.origin) + "'";
    if (!job::contains(kernels, name)) kernels.push_back(name);
  }
  return fmt::format("The cause may be a bug in the kernel{} {}: try `clyoke check`",
                     kernels.size() > 1 ? "s" : "", job::listed(kernels));
}

}  // namespace

Roster::Roster(const Resources& resources, Monitor& monitor, const LoadedJob& job)
    : monitor_(monitor), timeout_(job.options.timeout), advice_(advice_on(job.instance)) {
  for (const auto& slot : resources.devices) {
    members_.push_back({slot->info().label(),
                        std::make_shared<Tenancy>(slot, members_.size(), monitor.shared_from_this(),
                                                  job.options.share)});
  }
}

bool Roster::is_settled() const {
  return std::ranges::count(members_, Standing::starting, &Member::standing) == 0;
}

void Roster::keep_in_reserve(std::size_t device) {
  members_[device].standing = Standing::reserve;
  monitor_.note(device, "not started, because the run was predicted to end sooner without it");
}

std::vector<std::size_t> Roster::call_up_reserves() {
  std::vector<std::size_t> called;
  for (std::size_t device = 0; device < members_.size(); ++device) {
    if (members_[device].standing != Standing::reserve) continue;
    members_[device].standing = Standing::starting;
    monitor_.note(device, "");
    called.push_back(device);
  }
  return called;
}

void Roster::admit(std::size_t device) {
  if (is_out(device)) return;
  members_[device].standing = Standing::working;
  monitor_.device_ready(device);
}

void Roster::strike(std::size_t device, const Error& why, bool is_fatal) {
  if (is_out(device)) return;
  Member& member = members_[device];
  const char* const verdict = member.standing == Standing::working ? "retired" : "left out";
  member.standing = Standing::out;
  if (why.kind() == ErrorKind::device) member.tenancy->condemn_device();
  refusals_.add(member.label, why);
  const auto advised = [this](const Error& error) {
    return error.kind() == ErrorKind::device ? Error(error.kind(), error.what() + (". " + advice_))
                                             : error;
  };
  if (refusals_.count() == members_.size()) throw advised(refusals_.combined());
  if (is_fatal) {
    throw advised({why.kind(), fmt::format("the same work has failed on two devices. {}: {}",
                                           member.label, why.what())});
  }
  monitor_.note(device, fmt::format("{}: {}", verdict, why.what()));
  monitor_.warn(fmt::format("{} was {}: {}", member.label, verdict, advised(why).what()));
}

std::optional<std::pair<std::size_t, Error>> Roster::overdue() const {
  for (std::size_t device = 0; device < members_.size(); ++device) {
    if (is_out(device)) continue;
    if (const auto why = tenancy(device)->lateness(timeout_)) return {{device, *why}};
  }
  return std::nullopt;
}

}  // namespace clyoke::exec
