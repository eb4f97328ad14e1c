#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A kernel reduced to what decides where it reads and writes: each access, the integer formula of
// its offset, and the conditions under which it happens. The formulas name the launch's ids, sizes
// and arguments, so one footprint serves every launch. `bounds.h` evaluates it.
namespace clyoke::compiler {

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;

  /// "file:line".
  std::string text() const { return file + ":" + std::to_string(line); }
};

/// An index into `Footprint::nodes`. A node's operands come before it.
using NodeId = std::uint32_t;
/// An index into `Footprint::guards`.
using GuardId = std::uint32_t;
inline constexpr GuardId always = 0;

/// Integers have no sign and wrap, as in LLVM. A shift by the width or more gives 0, or the sign.
enum class Op : std::uint8_t {
  // Leaves, which `Node::number` completes.
  constant,
  /// Part of a by-value argument. The number is 2^32 times its index, plus an offset in bytes.
  argument,
  // The number is a dimension.
  global_id,
  local_id,
  group_id,
  global_size,
  local_size,
  num_groups,
  /// How often the loop with that index has repeated.
  iteration,
  /// What the read with that index gave, from its first byte on.
  loaded,
  /// Anything. No two are known to be equal.
  unknown,

  zext,
  sext,
  trunc,
  add,
  sub,
  mul,
  udiv,
  sdiv,
  urem,
  srem,
  shl,
  lshr,
  ashr,
  bit_and,
  bit_or,
  bit_xor,
  eq,
  ult,
  slt,
  /// One of the operands whose guard holds.
  choice,
};

constexpr bool is_comparison(Op op) {
  return op == Op::eq || op == Op::ult || op == Op::slt;
}

constexpr bool is_bitwise(Op op) {
  return op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
}

struct Node {
  Op op = Op::unknown;
  std::uint8_t bits = 64;
  std::int64_t number = 0;
  std::vector<NodeId> operands;
  /// For a choice: a guard for each operand, with only the conditions that tell them apart.
  std::vector<GuardId> guards;
};

/// What is known at some place in the kernel: all that its parent says, and one more condition.
struct Guard {
  GuardId parent = always;
  NodeId condition = 0;
  bool holds = true;
};

struct Loop {
  std::optional<std::uint32_t> parent;
  /// What is known whenever it begins, and whenever it repeats.
  GuardId entry = always;
  GuardId repeat = always;
  /// The node that counts its repeats.
  NodeId counter = 0;
  /// Some value is halved or doubled each time.
  bool has_shifts = false;
  /// Its last turn only tests whether to go on, and no formula after it has its counter.
  bool ends_with_test = false;
};

/// What a pointer points into: a buffer, or an array that the source declares.
struct MemoryObject {
  std::string name;
  /// The kernel's argument, if that is a pointer.
  std::optional<std::uint32_t> argument;
  /// For any other object.
  std::uint64_t bytes = 0;
  /// Of what the source indexes it in.
  std::uint64_t element_bytes = 1;
};

/// The name of an object without elements, which a kernel reads to say that an assertion has
/// failed.
inline constexpr const char* failure_object = "(assertion)";

/// All but the first two are atomic. `add` stands for subtraction too.
enum class AccessKind : std::uint8_t {
  read,
  write,
  add,
  add_float,
  smin,
  smax,
  umin,
  umax,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
};

/// What a loop does that only retries a compare-and-swap, and lets out nothing of what it reads.
enum class SwapLoop : std::uint8_t { none, adds_float, other };

struct MemoryAccess {
  std::uint32_t object = 0;
  AccessKind kind = AccessKind::read;
  /// For an atomic: the kernel looks at the value that was there before.
  bool uses_result = false;
  /// For the swap of such a loop, and for the reads that feed it.
  SwapLoop swap_loop = SwapLoop::none;
  std::uint64_t bytes = 0;
  /// In bytes from the object's start, as a signed 64-bit number.
  NodeId offset = 0;
  /// For `add`.
  std::optional<NodeId> addend;
  GuardId guard = always;
  /// The innermost one around it.
  std::optional<std::uint32_t> loop;
  SourceLine place;
};

/// An integer that matters beyond the formulas: it is stored, converted, passed on or branched on.
struct ValueUse {
  NodeId value = 0;
  GuardId guard = always;
  SourceLine place;
};

struct Footprint {
  std::vector<Node> nodes;
  /// The first is `always`.
  std::vector<Guard> guards;
  std::vector<Loop> loops;
  std::vector<MemoryObject> objects;
  std::vector<MemoryAccess> accesses;
  std::vector<ValueUse> uses;
  /// Where it calls `printf`.
  std::vector<GuardId> prints;
  /// Its work-items share local memory or meet at a barrier, so the size of a group can change
  /// the result.
  bool shares_memory = false;
  /// All that it does is in one loop that starts at the id, steps by the range's size and carries
  /// nothing else along. So any size gives the same result.
  bool is_grid_stride = false;
};

}  // namespace clyoke::compiler
