// Before: if (c) { barrier(); if (first) { if (inside) y[g] = sum; } }
// After:  if (c) { barrier(); if (first) { if (inside) y[g] = sum; } mark = 0; }
//
// PoCL copies what follows a conditional barrier once for each jump out of that barrier's part of
// the kernel. It then takes all work-items of a group to make the same jump as the first. So the
// paths are joined while still inside, in a block that a volatile store keeps from being dissolved.

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/DomTreeUpdater.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {
namespace {

using Jumps = llvm::MapVector<llvm::BasicBlock*, llvm::SetVector<llvm::BasicBlock*>>;

/// By their targets, the blocks that jump forwards out of what `head` dominates.
Jumps jumps_out_of(llvm::BasicBlock* head, const llvm::DominatorTree& dominators) {
  llvm::SmallVector<llvm::BasicBlock*> inside;
  dominators.getDescendants(head, inside);
  Jumps jumps;
  for (llvm::BasicBlock* from : inside) {
    for (llvm::BasicBlock* to : llvm::successors(from)) {
      if (!dominators.dominates(head, to) && !dominators.dominates(to, from))
        jumps[to].insert(from);
    }
  }
  return jumps;
}

}  // namespace

void rejoin_paths(llvm::Function& kernel) {
  llvm::DominatorTree dominators(kernel);
  llvm::DomTreeUpdater updater(dominators, llvm::DomTreeUpdater::UpdateStrategy::Eager);
  std::vector<llvm::BasicBlock*> heads;
  for (const llvm::DomTreeNode* node : llvm::post_order(&dominators)) {
    if (llvm::any_of(*node->getBlock(), is_barrier)) heads.push_back(node->getBlock());
  }
  llvm::AllocaInst* mark = nullptr;
  for (llvm::BasicBlock* head : heads) {
    for (const auto& [to, sources] : jumps_out_of(head, dominators)) {
      llvm::BasicBlock* join = sources.front();
      if (sources.size() > 1) {
        join = llvm::SplitBlockPredecessors(to, sources.getArrayRef(), "", &updater);
      } else if (join == head || join->getSingleSuccessor() == nullptr) {
        continue;
      }
      llvm::IRBuilder<> builder(join->getTerminator());
      if (mark == nullptr) mark = emit_temporary(builder, builder.getInt8Ty());
      builder.CreateStore(builder.getInt8(0), mark, true);
    }
  }
}

}  // namespace clyoke::compiler
