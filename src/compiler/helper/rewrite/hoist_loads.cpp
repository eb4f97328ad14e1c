// Before: for (k = 0; k < spans[i].y; ++k) ...
// After:  n = spans[i].y;  for (k = 0; k < n; ++k) ...
//
// The driver would do this too, but `version_loops` needs to see it. LLVM's own pass also moves
// stores and merges accesses, which would lose their marks.

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopRotationUtils.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {
namespace {

/// Two arguments can be one buffer.
bool may_overlap(const llvm::Value* first, const llvm::Value* second) {
  const auto is_shared = [](const llvm::Value* object) {
    const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
    return argument != nullptr && !argument->hasNoAliasAttr() && !argument->hasByValAttr();
  };
  return first == second || (is_shared(first) && is_shared(second));
}

bool may_change(const llvm::Instruction& instruction, const llvm::Value* object) {
  if (!instruction.mayWriteToMemory()) return false;
  if (llvm::isa<llvm::StoreInst>(instruction)) {
    return may_overlap(address_of(instruction.getOperand(1)).object, object);
  }
  if (llvm::isa<llvm::MemIntrinsic>(instruction)) {
    return may_overlap(address_of(instruction.getOperand(0)).object, object);
  }
  return true;
}

/// Such as `span.y` or `min(a, b)`, which cost little and cannot trap.
bool is_free_to_move(const llvm::Instruction& instruction) {
  if (!instruction.getType()->isIntOrIntVectorTy() || instruction.mayReadOrWriteMemory()) {
    return false;
  }
  return llvm::isa<llvm::CallInst>(instruction) || llvm::isSafeToSpeculativelyExecute(&instruction);
}

void hoist_computations(llvm::Loop& loop, const llvm::LoopInfo& loops) {
  llvm::LoopBlocksRPO blocks(&loop);
  blocks.perform(&loops);
  for (llvm::BasicBlock* block : blocks) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      if (is_free_to_move(instruction) && loop.hasLoopInvariantOperands(&instruction)) {
        instruction.moveBefore(loop.getLoopPreheader()->getTerminator());
      }
    }
  }
}

/// Moves the computation of its address out of the loop on the way.
bool is_invariant_load(llvm::LoadInst& load, const llvm::Loop& loop) {
  const llvm::Value* object = address_of(load.getPointerOperand()).object;
  const bool is_steady = llvm::none_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [&](const auto& other) { return may_change(other, object); });
  });
  bool changed = false;
  return load.isSimple() && is_steady && loop.makeLoopInvariant(load.getPointerOperand(), changed);
}

llvm::LoadInst* find_invariant_load(llvm::BasicBlock& block, const llvm::Loop& loop) {
  for (llvm::Instruction& instruction : block) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr && is_invariant_load(*load, loop)) return load;
  }
  return nullptr;
}

/// The header runs at least once, so no load happens that would not have.
void hoist_from_header(llvm::Loop& loop, const llvm::LoopInfo& loops) {
  hoist_computations(loop, loops);
  while (llvm::LoadInst* load = find_invariant_load(*loop.getHeader(), loop)) {
    load->moveBefore(loop.getLoopPreheader()->getTerminator());
    hoist_computations(loop, loops);
  }
}

}  // namespace

void hoist_loads(llvm::Function& kernel) {
  run_passes(kernel, "loop-simplify,lcssa");
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  llvm::AssumptionCache assumptions(kernel);
  const llvm::TargetTransformInfo target(kernel.getDataLayout());
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    hoist_from_header(*loop, loops);
    // Rotating makes the first block of the body the header.
    const bool is_worth_rotating =
        llvm::any_of(llvm::successors(loop->getHeader()), [&](llvm::BasicBlock* next) {
          return loop->contains(next) && find_invariant_load(*next, *loop) != nullptr;
        });
    constexpr unsigned most_header_cost = 16;
    if (is_worth_rotating &&
        llvm::LoopRotation(loop, &loops, &target, &assumptions, &dominators, nullptr, nullptr,
                           llvm::SimplifyQuery(kernel.getDataLayout()), true, most_header_cost,
                           false)) {
      hoist_from_header(*loop, loops);
    }
  }
}

}  // namespace clyoke::compiler
