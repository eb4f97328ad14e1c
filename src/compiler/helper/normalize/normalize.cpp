#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

#include <cstdint>

#include "compiler/helper/normal_form.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/normalize/steps.h"
#include "compiler/helper/print/print_kernel.h"
#include "compiler/helper/warp/steps.h"

namespace clyoke::compiler {
namespace {

/// Leaves formulas and loops as they were written. By default simplifycfg neither hoists nor sinks
/// common code, and makes no lookup tables.
void tidy_up(llvm::Function& kernel) {
  run_passes(kernel, "early-cse,instsimplify,simplifycfg,early-cse,instsimplify,adce,simplifycfg");
}

void promote_variables(llvm::Function& kernel) {
  run_passes(kernel, "sroa<preserve-cfg>");
  tidy_up(kernel);
}

void require_direct_calls(llvm::Function& kernel) {
  for (const llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (call->getCalledFunction() != nullptr) continue;
    if (!call->isInlineAsm()) throw Obstacle(*call, "a call that does not match its function");
    // A driver gets OpenCL C with assembly as it is written.
    if (kernel.getParent()->getModuleFlag(cuda_flag) == nullptr) {
      throw Obstacle(*call, "inline assembly");
    }
  }
}

/// Whether a `goto` enters a loop from the side.
bool is_irreducible(llvm::Function& kernel) {
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&kernel);
  return llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, loops);
}

}  // namespace

void normalize(llvm::Function& kernel) {
  inline_calls(kernel);
  require_direct_calls(kernel);
  promote_variables(kernel);
  lower_queries(kernel);
  lower_atomics(kernel);
  lower_transfers(kernel);
  lower_intrinsics(kernel);
  promote_variables(kernel);
  lower_pointers(kernel);
  tidy_up(kernel);
  if (is_irreducible(kernel)) run_passes(kernel, "lower-switch,fix-irreducible");
  run_passes(kernel, "loop-simplify");
  if (kernel.getParent()->getModuleFlag(cuda_flag) != nullptr) mark_lockstep(kernel);
  // Only printing tells whether it can be printed. The newest NVIDIA GPU takes the most.
  print_kernel(kernel, kernel.getFunctionType()->getNumParams(), UINT32_MAX);
}

}  // namespace clyoke::compiler
