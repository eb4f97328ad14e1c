#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clyoke::compiler {

using GroupSize = std::array<std::uint32_t, 3>;

struct TaskRequest {
  /// The floats in a vector register. With 1, the kernel is not widened.
  std::uint32_t register_lanes = 1;
  /// Required of a kernel that sees its group, and not given for any other.
  std::optional<GroupSize> group;

  auto operator<=>(const TaskRequest&) const = default;
};

/// How the compiler is to change a kernel, which it then prints as OpenCL C.
struct Rewrite {
  std::string kernel;
  /// The launch is a slice, along this dimension, of a larger one. The kernel sees the ids and
  /// sizes of the larger, and each of its `windows` holds only part of a buffer.
  std::optional<std::uint32_t> shifted_dimension;
  /// Arguments whose memory does not begin where the buffer does.
  std::vector<std::uint32_t> windows;
  /// The accesses of its footprint to check as it runs. One that fails does not happen.
  std::vector<std::uint32_t> checked;

  /// An argument of integers whose atomic additions may wrap.
  struct Carry {
    std::uint32_t argument = 0;
    bool is_signed = false;
    /// Atomics of another width are left as they are.
    std::uint32_t bits = 32;
    auto operator<=>(const Carry&) const = default;
  };
  std::vector<Carry> carries;
  /// For a CPU: the kernel becomes one that runs the tasks of `tasks.h`.
  std::optional<TaskRequest> tasks;
  /// Of the NVIDIA GPU that the text is for, such as 90: it may hold PTX. 0 for any other device.
  std::uint32_t compute_capability = 0;
  /// A group so wide that the driver must know it, to spare registers.
  std::optional<GroupSize> required_group;
  /// For a GPU: its floats do not depend on what the driver makes of the code around them.
  bool is_repeatable = false;

  auto operator<=>(const Rewrite&) const = default;
};

/// What a rewritten kernel takes after its own arguments.
struct HiddenArgument {
  enum class Kind : std::uint8_t {
    /// A ulong: the id that the slice begins at. For a kernel that looks at its group, it is a
    /// multiple of the group's size.
    first_id,
    /// A ulong: the larger launch's size in that dimension.
    whole_size,
    /// A ulong: the offset in its buffer, in bytes, that the argument's memory begins at.
    window_begin,
    /// A ulong: the bytes in the argument's memory.
    window_size,
    /// A global pointer to a `Fault`, which must start as zeros.
    fault,
    /// A uint that a failing check copies into the `Fault`, so that launches can share one.
    fault_tag,
    /// A global pointer to a signed integer of the same width for each value of the argument, which
    /// must start as zeros. The true sum is the value, signed or not, plus 2^bits times this.
    carry,
    /// A `TaskPlan`.
    task_plan,
    /// A global pointer to an array of `FormTimings`.
    timings,
    /// A global pointer to `TaskForms::frame_bytes` for each task.
    frames,
  };
  Kind kind = Kind::fault;
  /// For a window or a carry.
  std::uint32_t argument = 0;
  /// In a fused kernel: which of the calls takes it.
  std::uint32_t call = 0;
};

/// The first check to fail, as the device writes it.
struct Fault {
  /// The index of the access plus 1, or 0 if none has failed.
  std::uint32_t access = 0;
  std::uint32_t tag = 0;
  /// From the start of the buffer or array, not of its window, in bytes.
  std::int64_t offset = 0;
};

/// A kernel that runs tasks has a plain form, with one work-item at a time, and may have a widened
/// one, with a work-item in each lane of its vectors. Both give the same bits.
struct TaskForms {
  /// Of the widened form, or 1 if there is none.
  std::uint32_t lanes = 1;
  /// Why there is none, as "file:line: cause".
  std::string obstacle;
  std::uint64_t frame_bytes = 0;
  /// A kernel whose warps work together has only the widened one.
  bool has_plain = true;
};

struct RewrittenKernel {
  /// OpenCL C 1.2 with just that kernel. One that runs tasks also needs Clang's extensions.
  std::string text;
  /// What the text calls it.
  std::string name;
  std::vector<HiddenArgument> hidden;
  std::optional<TaskForms> forms;
};

}  // namespace clyoke::compiler
