#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "device/lane.h"

namespace clyoke::device {

/// Commands for one lane. Both functions run on the feeder's thread, and what they hold lives until
/// the device has finished with it, however long that takes.
struct Task {
  std::shared_ptr<Lane> lane;
  std::function<void(Lane&)> enqueue;
  /// Gets the commands' times, or why they failed. It must not throw.
  std::function<void(const std::vector<Interval>&, std::exception_ptr)> done;
};

/// One run's work for one device.
class TaskSource {
 public:
  virtual ~TaskSource() = default;
  /// A task that can start now, if there is one. It must not block.
  virtual std::optional<Task> next_task() = 0;
};

/// Each poll takes a core from a device that computes on the same cores.
enum class Polling : std::uint8_t { eager, sparing };

/// The thread that keeps one device's lanes full. It takes tasks from each source in turn and
/// polls for their ends, since a blocking wait spins a core on some drivers.
class Feeder {
 public:
  explicit Feeder(Polling polling);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  /// Does not wait: the thread ends by itself once the device has answered for its tasks.
  ~Feeder();

  void attach(std::weak_ptr<TaskSource> source);
  /// Says that a source has a new task.
  void wake();
  /// Waits until no task is on the device. Returns false if the deadline came first.
  bool wait_until_idle(Clock::time_point deadline);

 private:
  class Loop;
  std::shared_ptr<Loop> loop_;
};

}  // namespace clyoke::device
