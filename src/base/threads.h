#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

namespace clyoke {

/// Threads that nobody joins, since a driver may hold one for ever. One that has finished its work
/// waits a while for more.
class Threads {
 public:
  /// Work beyond `most` at once waits for its turn.
  explicit Threads(std::size_t most);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  /// Does not wait. Work that has been handed over is still done.
  ~Threads();

  /// `work` must not throw, and must own all that it touches.
  void spawn(std::function<void()> work);
  /// Waits until all work is done and what it held is destroyed, or until the deadline.
  void wait_until_idle(std::chrono::steady_clock::time_point deadline);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace clyoke
