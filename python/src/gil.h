#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "bindings.h"

// No thread of the library ever touches Python, so none can wait for the GIL or meet an interpreter
// that is shutting down. These are for Python's own threads.
namespace clyoke::python {

/// Releases the GIL for as long as it lives.
class ReleasedGil {
 public:
  ReleasedGil() { release(); }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_back(); }

  /// Calls `work` with the GIL.
  template <class Work>
  void meanwhile(const Work& work) {
    take_back();
    const std::unique_ptr<ReleasedGil, void (*)(ReleasedGil*)> afterwards(
        this, [](ReleasedGil* self) { self->release(); });
    work();
  }

 private:
  void release();
  void take_back() const;

  PyThreadState* state_ = nullptr;
};

template <class Work>
auto without_gil(const Work& work) {
  const ReleasedGil released;
  return work();
}

/// Runs Python's signal handlers, and throws what they raise.
void check_signals();

/// Runs `work` on a thread of its own, which is left behind if the user presses Ctrl-C. So it must
/// own all that it touches.
template <class Work>
auto interruptibly(Work work) {
  std::packaged_task task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  const auto wait = [&] { return result.wait_for(std::chrono::milliseconds(50)); };
  while (without_gil(wait) != std::future_status::ready) check_signals();
  return result.get();
}

/// An owner of `object` that any thread may drop. The object goes at the next `release_dropped`.
std::shared_ptr<const void> hold(nb::object object);
void release_dropped();

}  // namespace clyoke::python
