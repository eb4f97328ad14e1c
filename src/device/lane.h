#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/memory.h"
#include "device/program.h"

namespace cl {
class CommandQueue;
class Device;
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

/// Timing each command takes an event for each, which a long chain of small launches would feel.
enum class Timing : std::uint8_t { each_command, none };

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
    /// Empty if it is not timed.
    std::optional<Activity> activity;
    /// Names it in an error.
    std::string what;
    std::shared_ptr<cl::Event> event;
    Clock::time_point queued;
  };
  std::vector<Command> commands_;
  int status_ = 0;
};

/// An in-order queue. Nothing here waits for the device, so host memory that a command takes must
/// last until its batch has ended. One thread at a time may use it.
class Lane {
 public:
  Lane(const cl::Context& context, const cl::Device& device, Timing timing);

  void upload(const Memory& to, std::span<const std::byte> from, std::size_t offset = 0);
  void download(const Memory& from, std::span<std::byte> to);
  void copy(const Memory& from, std::size_t from_offset, const Memory& to, std::size_t to_offset,
            std::size_t size);
  /// Brings the host memory that `memory` wraps up to date.
  void expose(const Memory& memory, std::size_t size);
  /// Repeats `pattern`, whose size is a power of two up to 128, over the first `size` bytes.
  void fill(const Memory& memory, std::span<const std::byte> pattern, std::size_t size);
  void launch(const Kernel& kernel, unsigned dimensions, const std::array<std::size_t, 3>& global,
              const std::optional<std::array<std::size_t, 3>>& local);

  /// Sends what has been queued since the last call.
  Batch send();

 private:
  /// Calls `enqueue` with where to put the command's event, or with null if none is wanted.
  template <class Enqueue>
  void record(Activity activity, const std::string& what, Enqueue enqueue);

  std::shared_ptr<cl::CommandQueue> queue_;
  Timing timing_;
  Batch open_;
};

}  // namespace clyoke::device
