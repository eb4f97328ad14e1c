#include "simulated_device.h"

#include <algorithm>

namespace clyoke::schedule::simulation {

void Device::clear() {
  waiting_.clear();
  queues_.clear();
}

void Device::set_speed(bool others_compute, Time now) {
  rate_ = spec_.rate * (others_compute ? spec_.shared_speed : 1) *
          (now >= spec_.changes ? spec_.changed_speed : 1);
  if (others_compute) alone_since_ = now;
  if (now - alone_since_ < spec_.warm_up) rate_ /= 3;
}

Time Device::next_event() const {
  Time next = never;
  if (!waiting_.empty() && queues_.size() < spec_.traits.queues) next = waiting_.front().not_before;
  bool served = rate_ > 0;
  for (const Task& task : queues_) {
    if (task.work == 0) {
      next = std::min(next, task.not_before);
    } else if (served) {
      next = std::min(next, now_ + task.work / rate_per_task());
      served = sharing_ == Sharing::equal_shares;
    }
  }
  return std::max(next, now_);
}

void Device::run_until(Time end, Policy& policy, std::vector<AttemptId>& finished) {
  for (Time next = next_event(); next <= end; next = next_event()) {
    compute(next);
    std::erase_if(queues_, [&](const Task& task) {
      if (task.work > 0 || task.not_before > now_) return false;
      policy.finished(task.attempt, now_);
      finished.push_back(task.attempt);
      return true;
    });
    while (!waiting_.empty() && queues_.size() < spec_.traits.queues &&
           waiting_.front().not_before <= now_) {
      policy.started(waiting_.front().attempt, waiting_.front().size, now_);
      start(waiting_.front());
      waiting_.pop_front();
    }
  }
  compute(end);
}

std::size_t Device::computing() const {
  std::size_t count = 0;
  for (const Task& task : queues_) count += task.work > 0 ? 1 : 0;
  return count;
}

double Device::rate_per_task() const {
  return sharing_ == Sharing::equal_shares ? rate_ / static_cast<double>(computing()) : rate_;
}

void Device::compute(Time until) {
  constexpr Time rounding = 1e-9;
  const double rate = is_computing() ? rate_per_task() : 0;
  for (Task& task : queues_) {
    if (task.work == 0) continue;
    task.work -= rate * (until - now_);
    if (task.work <= rate * rounding) {
      task.work = 0;
      if (spec_.latency_kind == Latency::added) task.not_before = until + spec_.latency;
    }
    if (sharing_ == Sharing::first_in_first_out) break;
  }
  now_ = until;
}

void Device::start(Task task) {
  if (spec_.latency_kind == Latency::exclusive) {
    task.work = std::max(task.work, spec_.latency * spec_.rate);
  }
  if (launches_ < spec_.stalls.size()) task.work += spec_.stalls[launches_] * spec_.rate;
  ++launches_;
  task.not_before = now_ + spec_.latency;
  queues_.push_back(task);
}

}  // namespace clyoke::schedule::simulation
