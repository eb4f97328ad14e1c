// What a CUDA kernel may do on some devices only.

#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

#include "compiler/helper/cuda/front_end.h"
#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/warp/divergence.h"

namespace clyoke::compiler::cuda {

void check_assembly(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand());
    if (assembly == nullptr) continue;
    const llvm::StringRef text = assembly->getAsmString();
    // An empty one only keeps the compiler from moving accesses across it.
    if (text.trim().empty() && call->use_empty()) {
      llvm::IRBuilder<> builder(call);
      emit_fence(builder, "mem_fence");
      call->eraseFromParent();
      continue;
    }
    // A footprint would miss these.
    const auto is_pointer = [](const llvm::Value* it) { return it->getType()->isPointerTy(); };
    if (text.contains('[') || is_pointer(call) || llvm::any_of(call->args(), is_pointer)) {
      throw Obstacle(*call, "inline PTX that touches memory");
    }
    if (llvm::Regex("%n?ctaid|%gridid").match(text)) {
      throw Obstacle(*call, "inline PTX that reads its place in the grid");
    }
  }
}

void check_device(llvm::Function& kernel, const Rewrite& rewrite) {
  if (rewrite.compute_capability != 0) return;
  for (const llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (call->isInlineAsm()) throw Obstacle(*call, "this needs PTX, which only NVIDIA's GPUs run");
  }
  if (rewrite.tasks) return;
  // In CUDA a barrier does not wait for threads that have returned. OpenCL leaves that undefined.
  const auto divergent = divergent_blocks(kernel);
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (is_barrier(instruction) && divergent.contains(instruction.getParent())) {
      throw Obstacle(
          instruction,
          "some threads may never reach this barrier, which takes an NVIDIA GPU or a CPU");
    }
  }
}

}  // namespace clyoke::compiler::cuda
