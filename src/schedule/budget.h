#pragma once

#include "schedule/capacity.h"
#include "schedule/oom_backoff.h"

namespace clyoke::schedule {

/// Keeps a worker's chunks short enough for other runs to get their turns on its device.
class TimeSlice {
 public:
  /// A chunk took so many `seconds` of the device's time, which other runs wanted too if
  /// `is_shared`.
  void observe(Size size, Time seconds, bool is_shared);
  /// Cuts `size` down to a turn, but not below what fills a device with these traits.
  Size limit(Size size, const WorkerTraits& traits) const;
  /// The longest chunk that is fair to other runs, if any are on the device, or else 0.
  double shared_size() const { return is_shared_ ? turn_size() : 0; }

 private:
  double turn_size() const;

  // Sums over the latest chunks. No single one tells the rate: of chunks that ran side by side,
  // the first to end is charged for all.
  double units_ = 0;
  double seconds_ = 0;
  bool is_shared_ = false;
};

/// All that limits one worker's chunks, apart from the other workers.
struct WorkerLimits {
  Capacity capacity;
  TimeSlice time_slice;
  OomBackoff backoff;
};

/// The supply with its bounds for one worker, in the source's unit.
struct Bounds : Supply {
  Size largest = 1;
  /// How much may be dispatched and uncommitted at once, and how much of that is free.
  Size window = 1;
  Size room = 0;
  /// The size that suits a device that other runs use too, or else 0.
  double shared_size = 0;
};

/// The memory that the chunks which are dispatched and not yet committed share.
struct Budget {
  /// A `fixed_size` is in records.
  Bounds bounds(const Supply& supply, const WorkerLimits& limits, std::size_t workers,
                std::optional<Size> fixed_size) const;

  std::uint64_t bytes = std::uint64_t{128} << 20;
  std::uint64_t bytes_per_worker = std::uint64_t{128} << 20;
  /// However large its chunks are, each worker can have one, and one of them the next.
  bool grows_with_chunks = true;
};

}  // namespace clyoke::schedule
