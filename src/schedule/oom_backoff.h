#pragma once

#include <optional>

#include "schedule/types.h"

namespace clyoke::schedule {

/// Fits a worker's chunks to the memory that its driver will give, which others may take or free.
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

}  // namespace clyoke::schedule
