#pragma once

#include <cstdint>
#include <stdexcept>
#include <variant>
#include <vector>

#include "compiler/fusion.h"
#include "exec/iterate/stepper.h"

namespace clyoke::exec {

/// Its message says why a loop's kernels need launches of their own.
class Unfusable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What to ask of the compiler for a Stepper's loop, and what the kernel's arguments stand for.
struct FusionPlan {
  /// A buffer's `fill`, which a reset copies.
  struct Filled {
    std::size_t buffer = 0;
    bool operator==(const Filled&) const = default;
  };
  /// Where a probe's values go.
  struct Series {
    std::size_t probe = 0;
    bool operator==(const Series&) const = default;
  };
  using Block = std::variant<job::BufferPart, Filled, Series>;

  struct Call {
    const Launches::Entry* entry = nullptr;
    compiler::TaskPlan tasks;
  };
  /// A value that changes with the step, or else whether the call is made.
  struct Column {
    const Launches::Entry* entry = nullptr;
    const job::ValueArgument* value = nullptr;
  };

  /// Throws Unfusable.
  explicit FusionPlan(const Stepper& stepper);

  compiler::Fusion fusion;
  std::vector<Block> blocks;
  /// In the order of the actions.
  std::vector<Call> calls;
  std::vector<compiler::CopyPlan> copies;
  std::vector<Column> columns;
  /// The arguments that are the step itself.
  std::vector<const job::ValueArgument*> step_arguments;
  std::vector<compiler::TestRange> ranges;
  /// The numbers of members that are worth timing, with the greatest last.
  std::vector<std::uint32_t> member_counts;
};

}  // namespace clyoke::exec
