#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace clyoke {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): constinit runs no code
inline constinit std::atomic<std::chrono::steady_clock::time_point> busy_until;

/// Spins by offering the core to others. A busy thread keeps it for milliseconds, where it would
/// have given way to a sleeper, so after one such loss nobody tries for a while.
template <class Condition>
bool spin_by_yielding(Condition is_met) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  for (Clock::time_point now = began; now - began < 150us && now > busy_until.load();) {
    if (is_met()) return true;
    std::this_thread::yield();
    now = Clock::now();
    if (now - began > 1ms) busy_until = now + 50 * std::min<Clock::duration>(now - began, 20ms);
  }
  return is_met();
}

/// Tests `is_met` for a moment before the caller goes to sleep on it, and returns the last answer.
/// Waking a thread takes tens of microseconds, which is most of a small run.
template <class Condition>
bool spin_on_own_core(Condition is_met) {
  // With few cores, the thread that a spinner waits for may need the spinner's own.
  static const bool has_few_cores = std::thread::hardware_concurrency() < 8;
  if (has_few_cores) return spin_by_yielding(is_met);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
  while (!is_met()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
#if defined(__x86_64__)
    // Leaves more of the core to the other thread that it may be running.
    __builtin_ia32_pause();
#endif
  }
  return true;
}

inline std::atomic<unsigned> spinning_threads = 0;

/// The same for threads of which there may be many, and which take turns at half of the cores.
template <class Condition>
bool spin_until(Condition is_met) {
  static const unsigned most = std::max(std::thread::hardware_concurrency() / 2, 2U);
  const bool answer = spinning_threads++ < most ? spin_on_own_core(is_met) : is_met();
  --spinning_threads;
  return answer;
}

}  // namespace clyoke
