#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace clyoke::io {

/// With few cores there is none to spare for spinning.
inline unsigned spare_cores() {
  static const unsigned cores = std::thread::hardware_concurrency();
  return cores < 8 ? 0 : cores / 2;
}

/// Tests `is_met` for a moment before the caller goes to sleep on it, and returns the last answer.
/// Waking a thread takes tens of microseconds, which is most of a small run.
template <class Condition>
bool spin_on_own_core(Condition is_met) {
  if (spare_cores() == 0) return is_met();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
  while (!is_met()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

inline std::atomic<unsigned> spinning_threads = 0;

/// The same for threads of which there may be many, and which take turns at the spare cores.
template <class Condition>
bool spin_until(Condition is_met) {
  const bool has_core = spinning_threads++ < spare_cores();
  const bool answer = has_core ? spin_on_own_core(is_met) : is_met();
  --spinning_threads;
  return answer;
}

}  // namespace clyoke::io
