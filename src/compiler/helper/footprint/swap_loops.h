#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace clyoke::compiler {

/// Whether the loop repeats only after a compare-and-swap has failed for the value that was read.
/// Another work-item has then made progress, so unlike a lock it waits for nobody.
bool only_retries_swap(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

}  // namespace clyoke::compiler
