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
    // The paths are apart up to the block that they all lead to. Null stands for the kernel's end.
    const llvm::BasicBlock* join = joins.getNode(instruction->getParent())->getIDom()->getBlock();
    for (const llvm::BasicBlock* next : llvm::successors(instruction)) {
      llvm::SetVector<const llvm::BasicBlock*> apart;
      apart.insert(next);
      for (std::size_t k = 0; k < apart.size(); ++k) {
        const llvm::BasicBlock* block = apart[k];
        for (const llvm::PHINode& phi : block->phis()) varying.insert(&phi);
        if (block == join) continue;
        apart.insert(llvm::succ_begin(block), llvm::succ_end(block));
        if (!divergent.insert(block).second) continue;
        for (const llvm::Instruction& made : *block) varying.insert(&made);
      }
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
