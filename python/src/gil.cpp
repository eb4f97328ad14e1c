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

}  // namespace

ReleasedGil::~ReleasedGil() {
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
