// Before: barrier();  most = s[0];  much work;  s[warp] = sum;
// After:  barrier();  most = s[0];  barrier();  much work;  s[warp] = sum;
//
// That is a race, but a common one, since on NVIDIA's GPUs the work gives every warp time to read.
// A CPU runs one warp up to the next barrier before another begins.

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/warp/divergence.h"
#include "compiler/helper/warp/steps.h"

namespace clyoke::compiler {
namespace {

/// Whether a write to the object can follow with no barrier between.
bool is_overwritten_soon(const llvm::Instruction& read, const llvm::Value* object) {
  return llvm::any_of(reached_before(read, is_barrier), [&](const llvm::Instruction* it) {
    return llvm::isa<llvm::StoreInst>(it) && address_of(it->getOperand(1)).object == object;
  });
}

/// The last such read of a fixed place, among the reads that follow the barrier at once.
llvm::Instruction* last_broadcast_after(llvm::Instruction& barrier) {
  llvm::Instruction* last = nullptr;
  for (auto* it = barrier.getNextNode(); it != nullptr; it = it->getNextNode()) {
    auto* read = llvm::dyn_cast<llvm::LoadInst>(it);
    if (read == nullptr && it->mayWriteToMemory()) break;
    if (read == nullptr || read->getPointerAddressSpace() != local_space) continue;
    const auto [object, offset] = address_of(read->getPointerOperand());
    if (llvm::isa<llvm::Constant>(offset) && is_overwritten_soon(*read, object)) last = read;
  }
  return last;
}

}  // namespace

void guard_broadcasts(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    llvm::Instruction* read = is_barrier(*call) ? last_broadcast_after(*call) : nullptr;
    if (read != nullptr) call->clone()->insertAfter(read);
  }
}

}  // namespace clyoke::compiler
