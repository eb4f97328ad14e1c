#include "schedule/pace.h"

#include <algorithm>

namespace clyoke::schedule {

Pace blend(Pace earlier, const Pace& latest, bool came_second) {
  // An earlier rate weighs at most as much as this many seconds of a new one.
  constexpr Time most_weight = 0.05;
  // Brief trials beside a busy rival show about a third of a device's rate.
  const bool was_only_glimpsed = came_second && latest.was_rested;
  if (latest.seconds <= 0 || (was_only_glimpsed && earlier.seconds > 0)) return earlier;
  const Time weight = std::clamp(earlier.seconds, 0.0, most_weight);
  const Time seconds = weight + latest.seconds;
  return {(weight * earlier.rate + latest.seconds * latest.rate) / seconds, seconds,
          earlier.was_rested};
}

}  // namespace clyoke::schedule
