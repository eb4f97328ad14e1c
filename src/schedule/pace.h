#pragma once

#include "schedule/types.h"

namespace clyoke::schedule {

/// How one device did in a run, or in several.
struct Pace {
  /// In the source's unit.
  double rate = 0;
  /// How long it worked, which says how far to trust the rate. 0 if it did not.
  Time seconds = 0;
  bool was_rested = false;
};

/// `earlier`, with its rate moved towards that of one more run. `came_second` says that other
/// devices were already busy when this one joined that run.
Pace blend(Pace earlier, const Pace& latest, bool came_second);

}  // namespace clyoke::schedule
