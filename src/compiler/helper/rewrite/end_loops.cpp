// Before: while (x[i] != 7) { ++i; }
// After:  while (x[i] != 7) { ++i; if (failed) break; }

#include "compiler/helper/rewrite/end_loops.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/check_marks.h"

namespace clyoke::compiler {
namespace {

using BlockSet = llvm::df_iterator_default_set<llvm::BasicBlock*>;

void add_reachable(BlockSet& reached, llvm::BasicBlock* start) {
  for ([[maybe_unused]] const llvm::BasicBlock* block : llvm::depth_first_ext(start, reached)) {
  }
}

/// Whether what the kernel reads can bear on when the loop ends.
bool depends_on_memory(const llvm::Loop& loop, const llvm::LoopInfo& loops) {
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  llvm::SetVector<const llvm::Instruction*> sources;
  for (const llvm::BasicBlock* block : exiting) sources.insert(block->getTerminator());
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const llvm::Instruction& source = *sources[next];
    if (source.mayReadFromMemory()) return true;
    // Any phi but a counter of this loop, or of one around it, stands for an earlier decision.
    const llvm::BasicBlock* block = source.getParent();
    if (llvm::isa<llvm::PHINode>(source) &&
        !(loops.isLoopHeader(block) && loops.getLoopFor(block)->contains(&loop))) {
      return true;
    }
    for (const llvm::Value* operand : source.operand_values()) {
      if (const auto* made = llvm::dyn_cast<llvm::Instruction>(operand)) sources.insert(made);
    }
  }
  return false;
}

/// Where a loop is left, and with which values. Null is a value that the loop has not made yet.
struct EarlyEnd {
  llvm::BasicBlock* latch = nullptr;
  llvm::BasicBlock* exit = nullptr;
  std::vector<llvm::Value*> values;
};

EarlyEnd plan_end(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  llvm::SmallVector<llvm::Loop::Edge> exits;
  loop.getExitEdges(exits);
  // The rest of the group waits at the barriers, so an exit that leads to one is best.
  const auto* chosen = llvm::find_if(exits, [](const llvm::Loop::Edge& edge) {
    return llvm::any_of(llvm::depth_first(edge.second), [](const llvm::BasicBlock* block) {
      return llvm::any_of(*block, is_barrier);
    });
  });
  const auto [from, to] = chosen != exits.end() ? *chosen : exits.front();

  EarlyEnd end{loop.getLoopLatch(), to, {}};
  for (const llvm::PHINode& phi : to->phis()) {
    llvm::Value* value = phi.getIncomingValueForBlock(from);
    end.values.push_back(dominators.dominates(value, end.latch->getTerminator()) ? value : nullptr);
  }
  return end;
}

void insert_end(const HiddenArguments& hidden, const EarlyEnd& end, llvm::AllocaInst& failed) {
  llvm::LLVMContext& context = failed.getContext();
  llvm::Instruction* repeat = end.latch->getTerminator();
  llvm::IRBuilder<> builder(repeat);
  llvm::Instruction* leave = llvm::SplitBlockAndInsertIfThen(
      builder.CreateLoad(builder.getInt1Ty(), &failed), repeat, false,
      llvm::MDBuilder(context).createUnlikelyBranchWeights());
  leave->setSuccessor(0, end.exit);
  builder.SetInsertPoint(leave);
  for (auto [phi, value] : llvm::zip(end.exit->phis(), end.values)) {
    phi.addIncoming(
        value != nullptr ? value : emit_zero_after_fault(hidden, builder, phi.getType()),
        leave->getParent());
  }
}

}  // namespace

std::vector<llvm::Instruction*> end_loops_on_failure(const HiddenArguments& hidden,
                                                     const std::vector<AccessSite>& checked,
                                                     llvm::AllocaInst& failed) {
  llvm::Function& kernel = hidden.kernel();
  run_passes(kernel, "loop-simplify,lcssa");
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  BlockSet after_check;
  for (const AccessSite& site : checked) add_reachable(after_check, site.instruction->getParent());

  std::vector<EarlyEnd> ends;
  BlockSet after_end;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (after_check.contains(loop->getHeader()) && !has_barrier(*loop) &&
        depends_on_memory(*loop, loops)) {
      add_reachable(after_end, ends.emplace_back(plan_end(*loop, dominators)).exit);
    }
  }
  llvm::SetVector<llvm::Instruction*> unproven;
  for (const AccessSite& site : access_sites(kernel)) {
    if (after_end.contains(site.instruction->getParent()) && !check_mark_of(site) &&
        !is_plainly_in_bounds(site)) {
      unproven.insert(site.instruction);
    }
  }
  for (const EarlyEnd& end : ends) insert_end(hidden, end, failed);
  return {unproven.begin(), unproven.end()};
}

llvm::Value* emit_zero_after_fault(const HiddenArguments& hidden, llvm::IRBuilder<>& builder,
                                   llvm::Type* type) {
  if (!type->isIntOrIntVectorTy()) return llvm::Constant::getNullValue(type);
  llvm::Value* number =
      builder.CreateLoad(builder.getInt32Ty(), hidden.find(HiddenArgument::Kind::fault), true);
  llvm::Value* zero = builder.CreateZExt(builder.CreateIsNull(number), type->getScalarType());
  const auto* vector = llvm::dyn_cast<llvm::VectorType>(type);
  return vector != nullptr ? builder.CreateVectorSplat(vector->getElementCount(), zero) : zero;
}

}  // namespace clyoke::compiler
