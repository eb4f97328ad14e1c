#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clyoke::compiler {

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
  /// The checks may get a kernel of their own, where that lets a CPU's driver vectorise the rest.
  bool may_check_ahead = false;
  /// Of the NVIDIA GPU that the text is for, such as 90: it may hold PTX. 0 for any other device.
  std::uint32_t compute_capability = 0;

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
  };
  Kind kind = Kind::fault;
  /// For a window or a carry.
  std::uint32_t argument = 0;
};

/// The first check to fail, as the device writes it.
struct Fault {
  /// The index of the access plus 1, or 0 if none has failed.
  std::uint32_t access = 0;
  std::uint32_t tag = 0;
  /// From the start of the buffer or array, not of its window, in bytes.
  std::int64_t offset = 0;
};

struct RewrittenKernel {
  /// OpenCL C 1.2 with just that kernel, and its `checker`.
  std::string text;
  /// What the text calls it.
  std::string name;
  std::vector<HiddenArgument> hidden;
  /// The name of a kernel that must run before each launch, with the same range and arguments.
  std::optional<std::string> checker;
};

}  // namespace clyoke::compiler
