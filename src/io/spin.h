#pragma once

#include <chrono>
#include <thread>

namespace clyoke::io {

/// Tests `is_met` for a moment before the caller goes to sleep on it, and returns the last answer.
/// Waking a thread takes tens of microseconds, which is most of a small run. With few cores there
/// is none to spare for this.
template <class Condition>
bool spin_until(Condition is_met) {
  static const bool has_spare_cores = std::thread::hardware_concurrency() >= 8;
  if (!has_spare_cores) return is_met();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(150);
  while (!is_met()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace clyoke::io
