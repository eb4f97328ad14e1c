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
