#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace clyoke::io {

/// One of the few cores that may be spent on spinning, if one was free.
class SpinPermit {
 public:
  SpinPermit() : is_granted_(asked_++ < most()) {}
  SpinPermit(const SpinPermit&) = delete;
  SpinPermit& operator=(const SpinPermit&) = delete;
  ~SpinPermit() { --asked_; }

  explicit operator bool() const { return is_granted_; }

 private:
  static unsigned most() {
    static const unsigned cores = std::thread::hardware_concurrency();
    return cores < 8 ? 0 : cores / 2;
  }

  static inline std::atomic<unsigned> asked_ = 0;
  bool is_granted_;
};

/// Tests `is_met` for a moment before the caller goes to sleep on it, and returns the last answer.
/// Waking a thread takes tens of microseconds, which is most of a small run.
template <class Condition>
bool spin_until(Condition is_met) {
  const SpinPermit permit;
  if (!permit) return is_met();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
  while (!is_met()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace clyoke::io
