#pragma once

#include <optional>

#include "schedule/capacity.h"

// What limits a worker's chunks as a run goes on: other runs, its driver, and the host's memory.
namespace clyoke::schedule {

/// Keeps a worker's chunks short enough for other runs to get their turns on its device.
class TimeSlice {
 public:
  /// A chunk took so many `seconds` of the device's time, which other runs wanted too if
  /// `is_shared`.
  void observe(Size size, Time seconds, bool is_shared);
  /// Cuts `size` down to a time slice, but not below what fills a device with these traits.
  Size limit(Size size, const WorkerTraits& traits) const;
  /// The longest chunk that is fair to other runs, if any are on the device, or else 0.
  double shared_size() const { return is_shared_ ? slice_size() : 0; }

 private:
  double slice_size() const;

  // Decaying sums. No single chunk tells the rate: of those that ran side by side, the first
  // to end is charged for all.
  double units_ = 0;
  double seconds_ = 0;
  bool is_shared_ = false;
};

/// Exponential back-off: fits a worker's chunks to the memory that its driver will give, which
/// others may take or free. A refusal quarters them, and a while without one doubles them.
///
/// A refusal comes at once, while memory comes back only as chunks end and the driver lets go of
/// them. So the worker is paused until then, or its chunks would shrink to nothing in the meantime.
class OomBackoff {
 public:
  /// The largest chunk to try, once one has been refused.
  std::optional<Size> limit() const { return limit_; }
  /// Neither waiting nor smaller chunks have helped.
  bool is_hopeless() const;
  bool is_paused() const { return is_paused_; }

  /// `largest_held` is the largest of the worker's chunks, with the refused one.
  void refused(Size largest_held);
  /// A chunk that was dispatched at that time has its result.
  void finished(Time dispatched, Time now);
  /// The worker holds no chunks. A pause ends if that has been so for long enough.
  void idle(Time now);

 private:
  std::optional<Size> limit_;
  /// Since the worker last ran undisturbed for a while.
  unsigned cuts_ = 0;
  bool is_paused_ = false;
  Time idle_since_ = never;
  /// When the limit that now holds was first tried.
  Time tried_since_ = never;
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
