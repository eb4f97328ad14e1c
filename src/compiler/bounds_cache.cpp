#include "compiler/bounds_cache.h"

#include <algorithm>

namespace clyoke::compiler {
namespace {

constexpr std::size_t most_recent_launches = 8;

/// Forgets whatever the two differ in, so that a series of launches soon changes it no more.
LaunchValues widened(LaunchValues set, const LaunchValues& launch) {
  for (std::size_t i = 0; i < set.dimensions.size(); ++i) {
    LaunchValues::Dimension& own = set.dimensions.at(i);
    const LaunchValues::Dimension& other = launch.dimensions.at(i);
    if (own == other) continue;
    const auto group = own.local_size == other.local_size ? own.local_size : std::nullopt;
    own = {0, std::max({any_id_end, own.end, other.end}), std::nullopt, group};
  }
  for (std::size_t i = 0; i < set.arguments.size(); ++i) {
    if (set.arguments[i] != launch.arguments.at(i)) set.arguments[i].clear();
  }
  return set;
}

}  // namespace

BoundsCache::Entry& BoundsCache::general_for(const LaunchValues& launch) {
  const LaunchValues set = general_ ? widened(general_->launch, launch) : launch;
  if (general_ && general_->launch == set) return *general_;
  return general_.emplace(Entry{set, bounds_of(*footprint_, set),
                                std::vector<bool>(footprint_->accesses.size(), set == launch)});
}

BoundsCache::Entry& BoundsCache::entry_for(const LaunchValues& launch) {
  const auto found = std::ranges::find(recent_, launch, &Entry::launch);
  if (found != recent_.end()) return *found;
  if (recent_.size() == most_recent_launches) recent_.pop_back();
  Entry& made = recent_.emplace_front(general_for(launch));
  made.launch = launch;
  return made;
}

std::vector<AccessBounds> BoundsCache::bounds(const LaunchValues& launch,
                                              const Suffices& suffices) {
  const std::scoped_lock lock(mutex_);
  Entry& own = entry_for(launch);
  const auto is_done = [&](std::uint32_t i) {
    return own.is_final[i] || suffices(i, own.bounds[i]);
  };
  std::vector<std::uint32_t> open;
  for (std::uint32_t index = 0; index < own.bounds.size(); ++index) {
    if (!is_done(index)) open.push_back(index);
  }
  if (open.empty()) return own.bounds;

  refine_bounds(*footprint_, launch, open, Guards::simple, own.bounds);
  std::erase_if(open, is_done);
  refine_bounds(*footprint_, launch, open, Guards::all, own.bounds);
  Entry& general = general_for(launch);
  for (const std::uint32_t index : open) {
    own.is_final[index] = true;
    // If this launch's values made no difference, the next one's hardly will.
    if (own.bounds[index] == general.bounds[index]) general.is_final[index] = true;
  }
  return own.bounds;
}

}  // namespace clyoke::compiler
