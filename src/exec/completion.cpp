#include "exec/completion.h"

#include "base/spin.h"

namespace clyoke::exec {

void Completion::set(Report report) {
  report_ = std::move(report);
  announce();
}

void Completion::set(const Error& error) {
  failure_.emplace(error);
  announce();
}

void Completion::announce() {
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  ended_.notify_all();
}

void Completion::wait() const {
  if (spin_until([this] { return has_ended_.load(); })) return;
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return has_ended_.load(); });
}

bool Completion::wait_for(std::chrono::milliseconds time) const {
  std::unique_lock lock(mutex_);
  // A longer time would overflow the clock.
  const std::chrono::milliseconds century = std::chrono::years(100);
  return ended_.wait_for(lock, std::min(time, century), [this] { return has_ended_.load(); });
}

Report Completion::get() const {
  wait();
  if (failure_) throw failure_->error();
  return report_;
}

}  // namespace clyoke::exec
