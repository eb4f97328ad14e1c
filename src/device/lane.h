#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/memory.h"
#include "device/program.h"

namespace cl {
class CommandQueue;
class Event;
}  // namespace cl

namespace clyoke::device {

using Clock = std::chrono::steady_clock;

enum class Activity : std::uint8_t { upload, kernel, download };

/// When a command ran, by the device's own measurement but on the host's clock.
struct Interval {
  Activity activity;
  Clock::time_point begin;
  Clock::time_point end;
};

/// Commands that have been sent to a device together.
class Batch {
 public:
  /// Never blocks. A batch that failed has ended too.
  bool has_ended() const;
  /// Waits for the end, makes the results visible, and throws if a command failed.
  std::vector<Interval> collect() const;

 private:
  friend class Lane;
  struct Command {
    Activity activity;
    /// Names it in an error.
    std::string what;
    std::shared_ptr<cl::Event> event;
    Clock::time_point queued;
  };
  std::vector<Command> commands_;
};

/// An in-order queue. Nothing here waits for the device, so host memory that a command takes must
/// last until its batch has ended. One thread at a time may use it.
class Lane {
 public:
  Lane(const cl::Context& context, const cl::Device& device);

  void upload(const Memory& to, std::span<const std::byte> from);
  void download(const Memory& from, std::span<std::byte> to);
  /// Brings the host memory that `memory` wraps up to date.
  void expose(const Memory& memory, std::size_t size);
  /// Repeats `pattern`, whose size is a power of two up to 128, over the first `size` bytes.
  void fill(const Memory& memory, std::span<const std::byte> pattern, std::size_t size);
  void launch(const Kernel& kernel, unsigned dimensions, const std::array<std::size_t, 3>& global,
              const std::optional<std::array<std::size_t, 3>>& local);

  /// Sends what has been queued since the last call.
  Batch send();

 private:
  /// Adds a command to the open batch if `enqueue`, given where to put its event, succeeds.
  template <class Enqueue>
  void record(Activity activity, std::string what, Enqueue enqueue);

  std::shared_ptr<cl::CommandQueue> queue_;
  Batch open_;
};

}  // namespace clyoke::device
