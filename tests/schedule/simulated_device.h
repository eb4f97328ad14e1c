#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "schedule/policy.h"

namespace clyoke::schedule::simulation {

enum class Sharing : std::uint8_t { first_in_first_out, equal_shares };

enum class Latency : std::uint8_t {
  /// A chunk takes at least the latency, and small chunks run side by side.
  side_by_side,
  /// The latency is added to each chunk, while the device goes on with the next.
  added,
  /// A chunk occupies the whole device for at least the latency.
  exclusive,
};

struct DeviceSpec {
  double rate = 1e6;
  Time latency = 1e-3;
  WorkerTraits traits{1000, 3, 5};
  Latency latency_kind = Latency::side_by_side;
  Time joins = 0;
  /// Its first, second and later launches take so much longer, as when they are compiled.
  std::vector<Time> stalls;
  /// From this time on, its rate is multiplied by `changed_speed`. At 0 it hangs.
  Time changes = never;
  double changed_speed = 1;
  /// Its rate is multiplied by this while another device is busy.
  double shared_speed = 1;
  /// It has a third of its rate until no other device has been busy for this long beside it.
  Time warm_up = 0;
  Time retires = never;
};

struct Task {
  AttemptId attempt;
  Size size = 0;
  /// The work that is left, in units of the device's rate.
  double work = 0;
  /// When it has been read; once it is in a queue, the earliest that it can finish.
  Time not_before = 0;
};

/// Runs tasks in its queues, and tells the policy when they start and finish.
class Device {
 public:
  Device(DeviceSpec spec, Sharing sharing) : spec_(std::move(spec)), sharing_(sharing) {}

  void accept(const Task& task) { waiting_.push_back(task); }
  void clear();
  std::size_t held() const { return waiting_.size() + queues_.size(); }
  bool is_computing() const { return computing() > 0; }

  void set_speed(bool others_compute, Time now);
  Time next_event() const;
  void run_until(Time end, Policy& policy, std::vector<AttemptId>& finished);

 private:
  std::size_t computing() const;
  double rate_per_task() const;
  void compute(Time until);
  void start(Task task);

  DeviceSpec spec_;
  Sharing sharing_;
  double rate_ = 0;
  Time now_ = 0;
  Time alone_since_ = 0;
  std::size_t launches_ = 0;
  std::deque<Task> waiting_;
  std::vector<Task> queues_;
};

}  // namespace clyoke::schedule::simulation
