#pragma once

#include <cstddef>
#include <optional>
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
  /// The bandwidth-delay product: the size below which a chunk gets no quicker.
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

struct AttemptId {
  WorkerId worker = 0;
  /// Counts up through the run.
  std::uint64_t number = 0;

  bool operator==(const AttemptId&) const = default;
};

/// One try at some work by one worker, from its dispatch until the worker answers for it.
struct Attempt {
  AttemptId id;
  Range work;
  Time dispatched = 0;
  /// Of the work, or of what reading has made of it.
  Size size = work.size();
  std::optional<Time> started;
  /// What was in the worker's queues when it started.
  Size ahead = 0;
  /// No other attempt has finished this work, and this one has not been given up.
  bool is_needed = true;
};

/// The attempts that one worker holds, and what it has shown of its speed.
class WorkerModel {
 public:
  /// A worker that has not joined.
  WorkerModel() = default;
  /// An attempt may overrun by `patience` before the worker counts as overdue.
  WorkerModel(const WorkerTraits& traits, Time patience, Time now);

  /// Its attempts stay until it answers for them.
  void retire() { present_ = false; }
  void dispatch(AttemptId id, Range work, Time now);
  void start(AttemptId id, Size size, Time now);
  Attempt finish(AttemptId id, Time now);
  Attempt drop(AttemptId id, Time now);
  void abandon(AttemptId id);

  bool is_present() const { return present_; }
  const WorkerTraits& traits() const { return traits_; }
  const Speed& speed() const { return speed_; }
  /// Oldest first.
  const std::vector<Attempt>& attempts() const { return held_; }

  std::size_t held_chunks() const { return held_.size(); }
  double held_size() const { return static_cast<double>(held_size_); }
  bool is_idle() const { return held_.empty(); }
  bool is_full() const { return held_.size() >= traits_.depth; }
  Time idle_for(Time now) const { return is_idle() ? now - last_event_ : 0; }

  /// The usual time from dispatching a chunk until it finishes.
  Time turnaround() const { return turnaround_; }
  /// The usual time from dispatching a chunk until it has been read.
  Time read_time() const { return read_time_; }
  double read_rate() const { return read_time_ > 0 ? read_size_ / read_time_ : never; }
  /// How long the chunk would have been in its queue at the pace of the last one that it finished,
  /// provided that that one lay further on in the input.
  std::optional<Time> time_at_later_pace(const Attempt& other) const;

  /// Whether a chunk has been in a queue far longer than it should.
  bool is_overdue(Time now) const { return now > deadline_; }
  /// The time until it has finished all that it holds. This and the next need a known speed.
  Time backlog(Time now) const;
  /// The time until it would have finished one more chunk.
  Time time_to_finish(double size, Time now) const;

 private:
  Time busy_since_finish(Time now) const;
  void advance(Time now);
  Attempt remove(AttemptId id, Time now);
  void set_deadline();

  WorkerTraits traits_;
  Time patience_ = 0;
  bool present_ = false;
  Speed speed_;

  std::vector<Attempt> held_;
  Size held_size_ = 0;
  Size running_size_ = 0;
  unsigned running_chunks_ = 0;

  Time last_event_ = 0;
  /// The time with a chunk in a queue, from the last finish to the last event.
  Time busy_ = 0;
  /// The work that other queues had done by the last finish, if they share the device.
  double head_start_ = 0;
  Time deadline_ = never;
  Time turnaround_ = 0;
  Time queue_freed_ = 0;
  Time read_time_ = 0;
  double read_size_ = 0;
  Attempt last_finished_;
  Time last_finish_ = 0;
};

}  // namespace clyoke::schedule
