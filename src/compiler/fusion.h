#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/scalar.h"
#include "compiler/rewrite.h"

// Many steps of a loop as one kernel. The work-groups that start in time become its **members**.
// They share out each step's work, and **meet** at a barrier among all of them where it depends on
// earlier work. docs/fusion.md has the reasons.
namespace clyoke::compiler {

/// What a fused kernel does in each step. A **block** is one of its global pointers.
struct Fusion {
  /// Where an argument of a kernel comes from.
  struct Argument {
    enum class Kind : std::uint8_t {
      /// An argument of the fused kernel.
      given,
      block,
      /// A column of a table with a row of ulongs for each step.
      column,
      step,
    };
    Kind kind = Kind::given;
    std::uint32_t index = 0;
  };

  struct Call {
    Rewrite rewrite;
    std::vector<Argument> arguments;
    std::uint32_t dimensions = 1;
    /// Of a kernel that sees its group.
    std::optional<GroupSize> group;
    /// The column that is 0 in the steps that leave it out.
    std::optional<std::uint32_t> condition;
  };
  struct Copy {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
  };
  struct Meeting {
    /// After the step's last, the launch may end.
    bool ends_step = false;
  };
  struct Swap {
    std::uint32_t one = 0;
    std::uint32_t other = 0;
  };
  using Action = std::variant<Call, Copy, Meeting, Swap>;

  /// The launch ends at a check if the one value in each of these blocks is within its `TestRange`.
  struct Test {
    std::uint32_t block = 0;
    Scalar type = Scalar::u32;
  };

  std::vector<Action> actions;
  std::vector<Test> tests;
  std::uint32_t blocks = 0;
  std::uint32_t columns = 0;
  /// The work-items of a member, or 0 on a CPU, where it is one that runs tasks.
  std::uint32_t group_items = 0;
  std::uint32_t compute_capability = 0;
};

// A fused kernel takes, in this order:
//  - a `FusedLaunch`, a `FusedStatus` of zeros, and the table;
//  - the blocks;
//  - for each call its given arguments, its hidden ones and a `TaskPlan`, and for each copy a
//    `CopyPlan`, in the order of the actions;
//  - `TestRange` for each test.

struct FusedLaunch {
  std::uint64_t first_step = 0;
  std::uint32_t steps = 0;
  /// The members that it hopes for. With fewer it does fewer steps, so as to last no longer.
  std::uint32_t members = 1;
  /// The steps until the first check, or 0 if there is none, and from one to the next.
  std::uint32_t first_check = 0;
  std::uint32_t check_every = 0;
};

/// Each word that members wait on has a cache line of its own.
struct FusedStatus {
  std::uint32_t steps_done = 0;
  std::uint32_t started = 0;
  std::uint32_t members = 0;
  /// The count of steps after which a member that has waited too long wants to end.
  std::uint32_t last_step = 0;
  alignas(128) std::uint32_t arrivals = 0;
};

struct CopyPlan {
  std::uint64_t from_offset = 0;
  /// How much further on it writes in each step.
  std::uint64_t to_stride = 0;
  std::uint64_t bytes = 0;
};

struct TestRange {
  double low = 0;
  double high = 0;
};

}  // namespace clyoke::compiler
