// Before: the kernel calls functions of the source, some of them through pointers that are known.
// After:  it holds their bodies, and the module has no other code.

#include <llvm/IR/Module.h>

#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/normalize/steps.h"

namespace clyoke::compiler::cuda {

void resolve_calls(llvm::Function& kernel) {
  constexpr int deepest_indirection = 8;
  for (int round = 0;; ++round) {
    inline_calls(kernel);
    run_passes(kernel, "sroa<preserve-cfg>");
    split_structs(kernel);
    // A pointer that a struct held may have kept a variable in memory.
    run_passes(kernel, "adce,sroa<preserve-cfg>,early-cse,instsimplify,simplifycfg,adce");
    const std::vector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(kernel);
    const auto open = llvm::find_if(calls, [](const llvm::CallInst* call) {
      const llvm::Function* callee = call->getCalledFunction();
      return callee != nullptr ? !callee->isDeclaration() : !call->isInlineAsm();
    });
    if (open == calls.end()) break;
    if (round == deepest_indirection) {
      throw Obstacle(**open, "calls through pointers, or of virtual functions");
    }
  }
  for (llvm::Function& other : *kernel.getParent()) {
    if (&other != &kernel) other.deleteBody();
  }
}

}  // namespace clyoke::compiler::cuda
