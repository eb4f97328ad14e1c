#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "schedule/types.h"

namespace clyoke::schedule {

/// A set of devices, with a bit for each.
using DeviceMask = std::uint64_t;
constexpr DeviceMask only(std::size_t device) {
  return DeviceMask{1} << device;
}

/// A run takes a start-up time, and a time for each byte of its input.
struct Cost {
  /// All that does not grow with the input, up to closing the devices.
  Time startup = 0;
  /// The inverse of the throughput.
  Time per_byte = 0;

  Time of(double bytes) const { return startup + bytes * per_byte; }
};

/// What one kernel costs on one set of devices.
struct Measurement {
  Cost cost;
  /// The size of the run that gave the throughput, and for how long that was steady.
  double bytes = 0;
  Time span = 0;
  /// 0 if the only run was cold, so that the next replaces it.
  unsigned runs = 0;
  /// The runs since this set was last used.
  unsigned age = 0;
};

struct Candidate {
  bool is_cpu = false;
  /// The first device that is of the same model.
  std::size_t twin = 0;
  /// How long it takes to open, whatever the kernel, or 0 if it has never been opened.
  Time opening = 0;
};

/// Predicts a run's time on a set of devices. Where it is in doubt it errs low, so that the least
/// prediction explores a set just when that might win: optimism in the face of uncertainty.
struct CostModel {
  std::vector<Candidate> devices;
  std::map<DeviceMask, Measurement> measured;

  DeviceMask all() const { return only(devices.size()) - 1; }
  /// Those worth comparing: one device of each model, all but the CPUs, and all.
  std::vector<DeviceMask> sets() const;
  Time opening(DeviceMask set) const;
  /// A process closes its devices after its last look at the clock, so this is a guess.
  Time closing(DeviceMask set) const { return opening(set) / 12; }

  /// The cost, as it applies to runs of about that size.
  Cost estimate(DeviceMask set, double bytes) const;
  /// Takes in a run whose first result came after `latency`.
  void learn(DeviceMask set, Measurement run, Time latency);
  void learn_opening(std::size_t device, Time opening);

 private:
  Cost best_case(DeviceMask set, double bytes) const;
};

/// About how long a chunk lasts, and so how far off a time taken between two results may be.
inline constexpr Time resolution = 0.02;

}  // namespace clyoke::schedule
