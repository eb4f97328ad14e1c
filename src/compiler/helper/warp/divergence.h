#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace clyoke::compiler {

/// The blocks that some work-items of a group might run without the others, or more often.
llvm::DenseSet<const llvm::BasicBlock*> divergent_blocks(llvm::Function& kernel);

/// What can come after `start`, up to the instructions at which work-items meet.
llvm::SetVector<const llvm::Instruction*> reached_before(
    const llvm::Instruction& start, llvm::function_ref<bool(const llvm::Instruction&)> is_meeting);

}  // namespace clyoke::compiler
