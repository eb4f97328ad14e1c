// Before: the kernel calls functions of the source.
// After:  it holds their bodies, and calls only functions that are merely declared.

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cstddef>
#include <map>
#include <set>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/normalize/steps.h"

namespace clyoke::compiler {
namespace {

/// A few lines of source can inline to billions of instructions. This many take about a second.
constexpr std::size_t most_inlined_instructions = 200'000;

/// Drops what only debuggers and optimisers need. Lines stay.
void drop_annotations(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    instruction.dropDbgRecords();
    if (llvm::isa<llvm::DbgInfoIntrinsic>(instruction)) instruction.eraseFromParent();
  }
  function.removeFnAttr(llvm::Attribute::OptimizeNone);
}

/// The bodies in <clyoke/atomic.h> are for drivers. `lower_atomics` knows what those calls mean.
void drop_atomic_bodies(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const llvm::DISubprogram* source = function.getSubprogram();
    if (source != nullptr && source->getFilename() == "cl_kernels/include/clyoke/atomic.h") {
      function.deleteBody();
    }
  }
}

llvm::Function* defined_callee(const llvm::CallBase& call) {
  llvm::Function* callee = call.getCalledFunction();
  return callee == nullptr || callee->isDeclaration() ? nullptr : callee;
}

/// Prepares each function that the kernel can reach, and finds its size once all is inlined.
class CallTree {
 public:
  std::size_t visit(llvm::Function& function) {
    if (const auto known = sizes_.find(&function); known != sizes_.end()) return known->second;
    drop_annotations(function);
    run_passes(function, "sroa<preserve-cfg>,simplifycfg");

    open_.insert(&function);
    std::size_t size = function.getInstructionCount();
    for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
      llvm::Function* callee = defined_callee(*call);
      if (callee == nullptr) continue;
      if (open_.contains(callee)) throw Obstacle(*call, "recursion");
      size += visit(*callee);
      if (size > most_inlined_instructions) {
        throw Obstacle(*call, "calls that make the kernel too large to follow");
      }
    }
    open_.erase(&function);
    return sizes_[&function] = size;
  }

 private:
  std::map<llvm::Function*, std::size_t> sizes_;
  std::set<llvm::Function*> open_;
};

}  // namespace

void inline_calls(llvm::Function& kernel) {
  drop_atomic_bodies(*kernel.getParent());
  CallTree().visit(kernel);
  // Last call first, so that splitting a block at a call moves few instructions.
  std::vector<llvm::CallBase*> pending = all_of_kind<llvm::CallBase>(kernel);
  while (!pending.empty()) {
    llvm::CallBase& call = *pending.back();
    pending.pop_back();
    if (defined_callee(call) == nullptr) continue;
    llvm::InlineFunctionInfo info;
    const llvm::InlineResult result = llvm::InlineFunction(call, info);
    if (!result.isSuccess()) throw Obstacle(call, result.getFailureReason());
    pending.insert(pending.end(), info.InlinedCallSites.begin(), info.InlinedCallSites.end());
  }
}

}  // namespace clyoke::compiler
