#include "run/roster.h"

#include <fmt/core.h>

#include <algorithm>

namespace clyoke::run {

Roster::Roster(const Resources& resources, Monitor& monitor) : monitor_(monitor) {
  for (const auto& slot : resources.devices) members_.push_back({slot->info().label()});
}

bool Roster::is_settled() const {
  return std::ranges::count(members_, Standing::starting, &Member::standing) == 0;
}

void Roster::keep_in_reserve(std::size_t device) {
  members_[device].standing = Standing::reserve;
  monitor_.note(device,
                "not started, because earlier runs show that this one ends sooner without it");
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
  members_[device].standing = Standing::working;
  monitor_.device_ready(device);
}

void Roster::strike(std::size_t device, const Error& why) {
  Member& member = members_[device];
  const char* const verdict = member.standing == Standing::working ? "retired" : "left out";
  member.standing = Standing::out;
  refusals_.add(member.label, why);
  if (refusals_.count() == members_.size()) throw refusals_.combined();
  monitor_.note(device, fmt::format("{}: {}", verdict, why.what()));
  monitor_.warn(fmt::format("{} was {}: {}", member.label, verdict, why.what()));
}

}  // namespace clyoke::run
