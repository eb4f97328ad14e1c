#pragma once

#include <array>
#include <cstdint>

// How a kernel that was rewritten for a CPU is launched. Each work-item of the driver's runs one
// **task**, which is some consecutive **units** of the kernel's own range. A unit is a work-group,
// or some work-items of a row for a kernel that sees no groups. The device reads these structs.
namespace clyoke::compiler {

struct TaskPlan {
  /// The kernel's own range.
  std::array<std::uint64_t, 3> size{};
  std::uint64_t dimensions = 1;
  /// The units along the first two dimensions, and in all.
  std::uint64_t columns = 1;
  std::uint64_t rows = 1;
  std::uint64_t units = 1;
  /// 1 for a group.
  std::uint64_t unit_items = 1;
  std::uint64_t task_units = 1;

  /// The tasks that are timed take the two forms in turn. They are the first few, and two in each
  /// period, unless that is 0. The phase is added to a task's number.
  std::uint32_t timed_first = 0;
  std::uint32_t timed_period = 0;
  std::uint32_t timed_phase = 0;
  /// An index into the array of `FormTimings`.
  std::uint32_t record = 0;
};

/// Form 0 is the plain one, and form 1 the widened.
struct FormTimings {
  /// What tasks run that are not timed. It changes when the other has been 5% faster.
  std::uint32_t winner = 1;
  std::array<std::uint32_t, 2> count{};
  /// For one unit, in the latest timed tasks.
  std::array<std::array<float, 16>, 2> cycles{};
  /// The plain form's time over the widened one's, or 0 so far. The slowest quarter of each does
  /// not count, since their threads may have been put aside.
  float gain = 0;
};

}  // namespace clyoke::compiler
