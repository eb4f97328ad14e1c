#include "compiler/helper/warp/divergence.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/CFG.h>

#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

/// Whether work-items can get different values from the same operands.
bool varies_by_itself(llvm::Instruction& instruction) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return load->isVolatile() || load->getPointerAddressSpace() == private_space;
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return instruction.isAtomic();
  const auto built_in = built_in_of(*call);
  return !call->doesNotAccessMemory() || call->isInlineAsm() ||
         (built_in && (built_in->name == "get_local_id" || built_in->name == "get_global_id"));
}

/// The paths of a branch are apart up to the block that they all lead to, which is among these.
/// Null stands for the kernel's end.
llvm::SetVector<const llvm::BasicBlock*> blocks_up_to(const llvm::Instruction& branch,
                                                      const llvm::BasicBlock* join) {
  llvm::SetVector<const llvm::BasicBlock*> blocks(llvm::succ_begin(&branch),
                                                  llvm::succ_end(&branch));
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const llvm::BasicBlock* block = blocks[i];
    if (block != join) blocks.insert(llvm::succ_begin(block), llvm::succ_end(block));
  }
  return blocks;
}

}  // namespace

llvm::DenseSet<const llvm::BasicBlock*> divergent_blocks(llvm::Function& kernel) {
  const llvm::PostDominatorTree joins(kernel);
  llvm::SetVector<const llvm::Value*> varying;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (varies_by_itself(instruction)) varying.insert(&instruction);
  }
  llvm::DenseSet<const llvm::BasicBlock*> divergent;
  for (std::size_t i = 0; i < varying.size(); ++i) {
    const auto* instruction = llvm::cast<llvm::Instruction>(varying[i]);
    varying.insert(instruction->user_begin(), instruction->user_end());
    if (!instruction->isTerminator() || instruction->getNumSuccessors() < 2) continue;
    const llvm::BasicBlock* join = joins.getNode(instruction->getParent())->getIDom()->getBlock();
    for (const llvm::BasicBlock* block : blocks_up_to(*instruction, join)) {
      for (const llvm::Instruction& made : *block) {
        if (block != join || llvm::isa<llvm::PHINode>(made)) varying.insert(&made);
      }
      if (block != join) divergent.insert(block);
    }
  }
  return divergent;
}

llvm::SetVector<const llvm::Instruction*> reached_before(
    const llvm::Instruction& start, llvm::function_ref<bool(const llvm::Instruction&)> is_meeting) {
  llvm::SetVector<const llvm::Instruction*> reached;
  reached.insert(start.getNextNode());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const llvm::Instruction& at = *reached[i];
    if (at.isTerminator()) {
      for (const llvm::BasicBlock* next : llvm::successors(&at)) reached.insert(&next->front());
    } else if (!is_meeting(at)) {
      reached.insert(at.getNextNode());
    }
  }
  return reached;
}

}  // namespace clyoke::compiler
