#include "analyze/tune_search.h"

#include <numeric>

namespace clyoke::analyze {
namespace {

constexpr std::size_t small_space = 12;
/// How far the other axes may give way so that a step along one is allowed.
constexpr std::size_t most_steps_aside = 3;
/// A point that is slower by less than this may lie on the way to a faster one.
constexpr double tolerable_loss = 1.05;

std::size_t steps_across(const std::vector<std::size_t>& sizes) {
  return std::reduce(sizes.begin(), sizes.end());
}

}  // namespace

bool Search::walk(Point& prefix, const Reach& reach, std::size_t steps_left,
                  const Visitor& visit) const {
  const std::size_t axis = prefix.size();
  if (axis == space_.sizes.size()) return visit(prefix);
  const std::size_t centre = reach.centre[axis];
  bool goes_on = true;
  for (std::size_t index = 0; goes_on && index < space_.sizes[axis]; ++index) {
    const std::size_t steps = index > centre ? index - centre : centre - index;
    if (steps > (reach.fixed == axis ? 0 : steps_left)) continue;
    prefix.push_back(index);
    goes_on = !space_.allows(prefix) || walk(prefix, reach, steps_left - steps, visit);
    prefix.pop_back();
  }
  return goes_on;
}

void Search::walk_all(const Visitor& visit) const {
  Point prefix;
  walk(prefix, {Point(space_.sizes.size())}, steps_across(space_.sizes), visit);
}

std::optional<Point> Search::nearest_allowed(const Reach& reach) const {
  std::optional<Point> found;
  for (std::size_t steps = 0; !found && steps <= reach.steps; ++steps) {
    Point prefix;
    walk(prefix, reach, steps, [&](const Point& point) {
      found = point;
      return false;
    });
  }
  return found;
}

std::optional<double> Search::seconds_at(const Point& point) {
  if (const auto known = measured_.find(point); known != measured_.end()) return known->second;
  was_cut_short_ = was_cut_short_ || (!measured_.empty() && !space_.has_time());
  if (was_cut_short_) return std::nullopt;
  const std::optional<double> seconds = measured_[point] = space_.measure(point);
  if (!best_ || (seconds && (!best_seconds_ || *seconds * least_gain < *best_seconds_))) {
    best_ = point;
    best_seconds_ = seconds;
  }
  return seconds;
}

void Search::start_at(const Point& point) {
  if (const auto start = nearest_allowed({point, steps_across(space_.sizes)})) seconds_at(*start);
}

bool Search::follow(std::size_t axis, int direction) {
  const Point start = *best_;
  // An index that falls below 0 wraps round, and so ends the loop too.
  for (std::size_t index = start[axis] + direction; index < space_.sizes[axis] && !was_cut_short_;
       index += direction) {
    Point wanted = *best_;
    wanted[axis] = index;
    const std::optional<Point> next = nearest_allowed({wanted, most_steps_aside, axis});
    if (!next) continue;
    const std::optional<double> seconds = seconds_at(*next);
    if (seconds && *seconds > *best_seconds_ * tolerable_loss) break;
  }
  return *best_ != start;
}

void Search::descend() {
  if (!best_) return;
  const std::size_t axes = space_.sizes.size();
  for (std::size_t axis = 0, settled = 0; settled < axes; axis = (axis + 1) % axes) {
    settled = follow(axis, 1) || follow(axis, -1) ? 1 : settled + 1;
  }
  std::size_t points = 0;
  walk_all([&](const Point&) { return ++points <= small_space; });
  if (points <= small_space) try_all();
}

void Search::try_all() {
  walk_all([this](const Point& point) {
    seconds_at(point);
    return !was_cut_short_;
  });
}

}  // namespace clyoke::analyze
