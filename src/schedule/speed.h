#pragma once

#include <cstddef>
#include <vector>

#include "schedule/types.h"

namespace clyoke::schedule {

/// How long a worker takes over a chunk: size / rate, but never less than its latency.
///
/// Queues overlap in ways that differ between drivers, so no time is ascribed to a single chunk.
/// The rate is the work of the last few chunks over the time that the worker was busy meanwhile.
class Speed {
 public:
  explicit Speed(unsigned queues = 1);

  /// A chunk has finished after `in_queue` seconds. The worker has been `busy` for so long since
  /// the chunk before it finished.
  void observe(Size size, Time busy, Time in_queue);

  bool is_known() const { return chunks_ > 0; }
  /// Whether more is known than the first launch, which may have included a compilation.
  bool is_trusted() const { return chunks_ > 1; }

  double rate() const { return rate_; }
  /// The shortest time that any chunk has taken, which bounds the true latency from above.
  Time latency() const { return latency_; }
  /// The size below which a chunk gets no quicker.
  double wave() const { return rate_ * latency_; }
  double largest_finished() const { return largest_finished_; }

 private:
  struct Sample {
    double size = 0;
    Time busy = 0;
  };

  std::vector<Sample> recent_;
  std::size_t chunks_ = 0;
  double rate_ = 0;
  Time latency_ = 0;
  double largest_finished_ = 0;
};

}  // namespace clyoke::schedule
