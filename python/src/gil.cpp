#include "gil.h"

#include <unistd.h>

#include <atomic>

namespace clyoke::python {
namespace {

struct Dropped {
  nb::object object;
  Dropped* next = nullptr;
};

/// A list without a lock, which a fork could leave held.
constinit std::atomic<Dropped*> dropped = nullptr;

/// Until when the thread that last took the GIL back is expected to hold it.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): constinit runs no code
constinit std::atomic<std::chrono::steady_clock::time_point> held_until;

/// Python puts a thread to sleep if the GIL is taken, and waking it takes longer than threads that
/// make small calls hold the GIL in between. So they wait for each other here, for a moment.
void await_turn() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds usual_hold(60);
  static const bool has_spare_cores = std::thread::hardware_concurrency() >= 8;
  if (!has_spare_cores) return;
  const Clock::time_point patience_ends = Clock::now() + 4 * usual_hold;
  for (Clock::time_point now; (now = Clock::now()) < patience_ends;) {
    Clock::time_point until = held_until.load();
    if (until <= now && held_until.compare_exchange_weak(until, now + usual_hold)) return;
  }
}

}  // namespace

void ReleasedGil::release() {
  state_ = PyEval_SaveThread();
  held_until.store({});
}

void ReleasedGil::take_back() const {
  await_turn();
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit, Python ends a daemon thread by unwinding it, which would abort the process here.
    while (true) pause();
  }
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

std::shared_ptr<const void> hold(nb::object object) {
  return {new Dropped{std::move(object)}, [](Dropped* entry) {
            entry->next = dropped.load();
            while (!dropped.compare_exchange_weak(entry->next, entry)) {
            }
          }};
}

void release_dropped() {
  for (Dropped* entry = dropped.exchange(nullptr); entry != nullptr;) {
    delete std::exchange(entry, entry->next);
  }
}

}  // namespace clyoke::python
