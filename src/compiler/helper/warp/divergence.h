#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

namespace clyoke::compiler {

/// The blocks that some work-items of a group might run without the others, or more often.
llvm::DenseSet<const llvm::BasicBlock*> divergent_blocks(llvm::Function& kernel);

}  // namespace clyoke::compiler
