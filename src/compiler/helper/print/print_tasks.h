#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>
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

/// A kernel in which each work-item runs one task of a `TaskPlan`, by calls of the plain form or of
/// the widened one that may follow it. It takes the kernel's own arguments, the hidden ones that
/// are used, the plan, the `FormTimings` if there are two forms, and the frames if they have bytes.
PrintedKernel print_tasks(llvm::ArrayRef<llvm::Function*> forms, unsigned own_arguments,
                          bool has_groups, std::uint64_t frame_bytes);

}  // namespace clyoke::compiler
