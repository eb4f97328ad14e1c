#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

#include "compiler/helper/normal_form.h"
#include "compiler/helper/rewrite/hidden_arguments.h"

namespace clyoke::compiler {

/// Makes the loops end that could spin once one of the `checked` accesses has set `failed`.
/// Returns the unchecked accesses that can follow such an end. The kernel must skip them after a
/// failure, since their proofs may rest on the loop's own condition.
std::vector<llvm::Instruction*> end_loops_on_failure(const HiddenArguments& hidden,
                                                     const std::vector<AccessSite>& checked,
                                                     llvm::AllocaInst& failed);

/// A zero that the driver cannot see to be one. If it could, and the kernel divided by it, the
/// driver might drop the whole path as undefined, and the check with it.
llvm::Value* emit_zero_after_fault(const HiddenArguments& hidden, llvm::IRBuilder<>& builder,
                                   llvm::Type* type);

}  // namespace clyoke::compiler
