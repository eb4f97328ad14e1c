#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/helper/print/print_kernel.h"

namespace clyoke::compiler {

/// What a form of a kernel takes last. All but `frame` are ulongs.
enum class FormParameter : std::uint8_t {
  /// The launch's range.
  size_x,
  size_y,
  size_z,
  dimensions,
  /// The group to run, or the first work-item of a piece of a row, which ends before `x_end`.
  x,
  y,
  z,
  x_end,
  /// Global memory for this call alone.
  frame,
};

std::vector<llvm::Type*> form_parameter_types(llvm::LLVMContext& context);
llvm::Argument* form_parameter(llvm::Function& form, FormParameter which, unsigned dimension = 0);

/// As in `compiler/tasks.h`.
inline constexpr const char* plan_type = R"(typedef struct {
  ulong size[3], dimensions, columns, rows, units, unit_items, task_units;
  uint timed_first, timed_period, timed_phase, record;
} clyoke_plan;
)";
/// PoCL counts its warnings on standard error, and none would be about the user's text.
inline constexpr const char* no_warnings = "#pragma clang diagnostic ignored \"-Weverything\"\n";

/// The forms of one kernel, as functions.
struct PrintedForms {
  std::string definitions;
  std::vector<std::string> names;
  /// The kernel's own, and the hidden ones that are used.
  std::vector<const llvm::Argument*> parameters;
  /// The arguments for its local memory.
  std::string local_memory;

  /// A statement that runs `x`, `y` and `z` of a `TaskPlan`, in the form that `form` picks.
  std::string call(const std::vector<std::string>& arguments, const std::string& plan,
                   const std::string& x_end, const std::string& frame) const;
};
PrintedForms print_forms(Spelling& spelling, llvm::ArrayRef<llvm::Function*> forms,
                         unsigned own_arguments, const std::string& suffix, bool are_inlined);
/// Declares that of all the forms so far, at the start of a kernel.
std::string print_local_memory(Spelling& spelling, const llvm::Function& any_form);
/// Statements that make the `call` for the `units` of `plan` from `first` on.
std::string print_task(const std::string& call, bool has_groups);

/// A kernel in which each work-item runs one task of a `TaskPlan`, by calls of the plain form or of
/// the widened one that may follow it. It takes the kernel's own arguments, the hidden ones that
/// are used, the plan, the `FormTimings` if there are two forms, and the frames if they have bytes.
PrintedKernel print_tasks(llvm::ArrayRef<llvm::Function*> forms, unsigned own_arguments,
                          bool has_groups, std::uint64_t frame_bytes);

}  // namespace clyoke::compiler
