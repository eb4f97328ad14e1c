#include "schedule/worker_model.h"

#include <algorithm>
#include <cmath>

namespace clyoke::schedule {
namespace {

constexpr double overdue_factor = 2.5;
constexpr Time first_launch_allowance = 1.0;
constexpr Time first_start_allowance = 2.0;
constexpr Time queue_handover = 0.001;
/// The weight of the latest value in an exponential moving average.
constexpr double smoothing = 0.25;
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

WorkerModel::WorkerModel(const WorkerTraits& traits, Time patience, Time now)
    : traits_{std::max<Size>(traits.first_size, 1), std::max(traits.queues, 1U),
              std::max(traits.depth, 1U), traits.needs_feeding},
      patience_(patience),
      present_(true),
      speed_(traits.queues),
      last_event_(now) {}

void WorkerModel::dispatch(AttemptId id, Range work, Time now) {
  held_.push_back({id, work, now});
  held_size_ += work.size();
  set_deadline();
}

void WorkerModel::start(AttemptId id, Size size, Time now) {
  Attempt& attempt = *std::ranges::find(held_, id, &Attempt::id);
  // A chunk that takes over a queue as it frees may have been read long before.
  const bool waited_for_queue =
      attempt.dispatched < queue_freed_ && now - queue_freed_ < queue_handover;
  if (!waited_for_queue || now - attempt.dispatched < read_time_) {
    read_time_ = std::lerp(read_time_, now - attempt.dispatched, smoothing);
    read_size_ = std::lerp(read_size_, static_cast<double>(size), smoothing);
  }
  advance(now);
  held_size_ = held_size_ - attempt.size + size;
  attempt.size = size;
  attempt.started = now;
  attempt.ahead = running_size_;
  running_size_ += size;
  ++running_chunks_;
  set_deadline();
}

Attempt WorkerModel::finish(AttemptId id, Time now) {
  const Attempt attempt = remove(id, now);
  if (attempt.started) {
    const double weight = speed_.is_trusted() ? smoothing : 1;
    turnaround_ = std::lerp(turnaround_, now - attempt.dispatched, weight);
    speed_.observe(attempt.size, busy_, now - *attempt.started);
    const double served = busy_ * speed_.rate() - static_cast<double>(attempt.size);
    head_start_ = std::clamp(head_start_ + served, 0.0, static_cast<double>(running_size_));
    busy_ = 0;
    last_finished_ = attempt;
    last_finish_ = now;
  }
  set_deadline();
  return attempt;
}

Attempt WorkerModel::drop(AttemptId id, Time now) {
  const Attempt attempt = remove(id, now);
  if (attempt.started && running_chunks_ == 0) busy_ = head_start_ = 0;
  set_deadline();
  return attempt;
}

void WorkerModel::abandon(AttemptId id) {
  for (Attempt& attempt : held_) attempt.is_needed &= attempt.id != id;
}

Time WorkerModel::backlog(Time now) const {
  const Time running = (static_cast<double>(running_size_) - head_start_) / speed_.rate();
  const Time waiting = static_cast<double>(held_size_ - running_size_) / speed_.rate();
  // Work that has overrun is taken to need as long again.
  return std::abs(running - busy_since_finish(now)) + waiting;
}

Time WorkerModel::time_to_finish(double size, Time now) const {
  return std::max(backlog(now) + size / speed_.rate(), speed_.latency());
}

std::optional<Time> WorkerModel::time_at_later_pace(const Attempt& other) const {
  if (!last_finished_.started || last_finished_.dispatched <= other.dispatched) return std::nullopt;
  const Size size = std::max<Size>(last_finished_.size, 1);
  return (last_finish_ - *last_finished_.started) * static_cast<double>(other.size) /
         static_cast<double>(size);
}

Time WorkerModel::busy_since_finish(Time now) const {
  return running_chunks_ > 0 ? busy_ + (now - last_event_) : busy_;
}

void WorkerModel::advance(Time now) {
  busy_ = busy_since_finish(now);
  last_event_ = now;
}

Attempt WorkerModel::remove(AttemptId id, Time now) {
  advance(now);
  const auto found = std::ranges::find(held_, id, &Attempt::id);
  const Attempt attempt = *found;
  held_.erase(found);
  held_size_ -= attempt.size;
  if (attempt.started) {
    running_size_ -= attempt.size;
    if (running_chunks_-- >= traits_.queues) queue_freed_ = now;
  }
  return attempt;
}

void WorkerModel::set_deadline() {
  deadline_ = never;
  for (const Attempt& attempt : held_) {
    if (!attempt.started) {
      // Work from outside the policy, such as a bare kernel's sample, may block every queue.
      if (!speed_.is_known() && running_chunks_ == 0) {
        deadline_ = std::min(deadline_, attempt.dispatched + first_start_allowance + patience_);
      }
      continue;
    }
    Time allowed = first_launch_allowance;
    if (speed_.is_known()) {
      // It waits for the chunks ahead of it, or shares the device with all the other queues.
      const Size work = std::max(attempt.ahead + attempt.size, running_chunks_ * attempt.size);
      allowed = overdue_factor * (speed_.latency() + static_cast<double>(work) / speed_.rate());
    }
    deadline_ = std::min(deadline_, *attempt.started + allowed + patience_);
  }
}

}  // namespace clyoke::schedule
