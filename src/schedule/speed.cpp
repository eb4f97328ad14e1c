#include "schedule/speed.h"

#include <algorithm>

namespace clyoke::schedule {
namespace {

// Whole turns of the queues, so that chunks which finish in bunches do not sway the rate.
constexpr std::size_t remembered_turns = 2;
constexpr Time clock_step = 1e-6;

}  // namespace

Speed::Speed(unsigned queues) : recent_(remembered_turns * std::max(queues, 2U)) {}

void Speed::observe(Size size, Time busy, Time in_queue) {
  in_queue = std::max(in_queue, clock_step);
  latency_ = is_known() ? std::min(latency_, in_queue) : in_queue;
  largest_finished_ = std::max(largest_finished_, static_cast<double>(size));

  // The second sample overwrites the first launch.
  const std::size_t slot = is_known() ? (chunks_ - 1) % recent_.size() : 0;
  recent_[slot] = {static_cast<double>(size), busy};
  ++chunks_;

  Sample sum;
  for (const Sample& sample : recent_) {
    sum.size += sample.size;
    sum.busy += sample.busy;
  }
  rate_ = std::max(sum.size, 1.0) / std::max(sum.busy, latency_);
}

}  // namespace clyoke::schedule
