#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clyoke/report.h"
#include "device/info.h"
#include "device/memory.h"
#include "device/program.h"

namespace clyoke::device {

using Clock = std::chrono::steady_clock;

/// When a command ran, by the device's own measurement but on the host's clock.
struct Interval {
  Activity activity;
  Clock::time_point begin;
  Clock::time_point end;
  std::string what;
  std::uint32_t queue = 0;
};

/// What some commands ask of a device.
struct Load {
  std::uint64_t launches = 0;
  /// The part of the device that the widest launch can keep busy, from 0 to 1.
  double occupancy = 0;

  bool fills_device() const;
};

/// What a queue learns of its commands.
enum class QueueMode : std::uint8_t {
  /// When each ran. That doubles the cost of a call to a GPU's driver.
  timed,
  /// Whether each ran.
  untimed,
  /// Only how the submission ended, since a long chain of small launches would feel even those.
  /// It is `untimed` on a driver where that would not show every failure.
  last_only
};

/// Commands that have been sent to a device together.
class Submission {
 public:
  /// Never blocks. A submission that failed has ended too.
  bool has_ended() const;
  /// Makes `has_ended` see what only a blocking wait reports: Intel's GPU driver leaves a command
  /// as submitted after it has reset the device. A wait spins a core on some drivers.
  void wait_in_background();
  /// Waits for the end, makes the results visible, and throws if a command failed.
  std::vector<Interval> collect() const;

  const Load& load() const { return load_; }

 private:
  friend class Queue;
  struct Command {
    /// Empty if it is not timed.
    std::optional<Activity> activity;
    /// Names it in an error.
    std::string what;
    std::shared_ptr<cl::Event> event;
    Clock::time_point queued;
  };
  std::vector<Interval> intervals() const;

  std::vector<Command> commands_;
  Load load_;
  std::uint32_t queue_ = 0;
  /// Set if it could not be sent, and so was waited for.
  std::optional<std::pair<const char*, int>> failed_call_;
  std::shared_ptr<std::atomic<bool>> wait_has_ended_;
  /// Held until its kernels are known to have ended.
  mutable std::shared_ptr<void> division_by_zero_;
};

/// An in-order queue. Nothing here waits for the device, so host memory that a command takes must
/// last until its submission has ended. One thread at a time may use it.
class Queue {
 public:
  Queue(const cl::Context& context, const Info& device, std::uint32_t number, QueueMode mode);

  void upload(const Memory& to, std::span<const std::byte> from, std::size_t offset = 0);
  void download(const Memory& from, std::span<std::byte> to, std::size_t offset = 0);
  void copy(const Memory& from, std::size_t from_offset, const Memory& to, std::size_t to_offset,
            std::size_t size);
  /// Brings the host memory that `memory` wraps up to date.
  void expose(const Memory& memory, std::size_t size);
  /// Repeats `pattern`, whose size is a power of two up to 128, over the first `size` bytes.
  void fill(const Memory& memory, std::span<const std::byte> pattern, std::size_t size);
  void launch(const Kernel& kernel, unsigned dimensions, const std::array<std::size_t, 3>& global,
              const std::optional<std::array<std::size_t, 3>>& local);

  /// If both `other` and the next submission fill the device, the kernels of `other` go first.
  void take_turn_after(const Submission& other);

  /// Sends what has been queued since the last call.
  Submission send();

 private:
  /// Calls `enqueue` with where to put the command's event, or with null if none is wanted.
  template <class Enqueue>
  void record(Activity activity, const std::string& what, Enqueue enqueue);

  double occupancy_of(const std::array<std::size_t, 3>& global,
                      const std::optional<std::array<std::size_t, 3>>& local) const;

  std::shared_ptr<cl::CommandQueue> queue_;
  std::uint32_t number_;
  QueueMode mode_;
  bool is_cpu_;
  bool works_in_wrapped_memory_;
  bool may_trap_;
  std::uint32_t units_;
  Submission open_;
  std::vector<std::shared_ptr<cl::Event>> turns_before_;
  /// The label of the open submission's latest kernel.
  std::string last_kernel_;
};

}  // namespace clyoke::device
