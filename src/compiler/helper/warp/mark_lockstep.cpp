// Before: s[t] += s[t + 2];  s[t] += s[t + 1];                                  with s volatile
// After:  a = s[t + 2];  lockstep();  s[t] += a;  lockstep();  a = s[t + 1];  lockstep(); ...
//
// Older CUDA code lets the threads of a warp pass values through volatile memory, with no barrier.

#include <llvm/ADT/SetVector.h>

#include <iterator>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/warp/divergence.h"
#include "compiler/helper/warp/steps.h"
#include "compiler/helper/warp/warp_calls.h"

namespace clyoke::compiler {
namespace {

bool synchronises_warp(const llvm::Instruction& instruction) {
  return is_barrier(instruction) || warp_op_of(instruction) == WarpOp::sync;
}

/// Whether one thread's read could meet another's write.
bool may_pass_value(const AccessSite& one, const AccessSite& other) {
  return one.object == other.object && one.offset != other.offset &&
         one.instruction->getOpcode() != other.instruction->getOpcode() &&
         (one.instruction->isVolatile() || other.instruction->isVolatile());
}

}  // namespace

void mark_lockstep(llvm::Function& kernel) {
  std::vector<AccessSite> sites = access_sites(kernel);
  std::erase_if(sites, [](const AccessSite& site) {
    const unsigned space = site.object->getType()->getPointerAddressSpace();
    return !llvm::isa<llvm::LoadInst, llvm::StoreInst>(site.instruction) ||
           (space != local_space && space != global_space);
  });
  llvm::SetVector<llvm::Instruction*> writes;
  for (const AccessSite& first : sites) {
    llvm::SetVector<const llvm::Instruction*> after;
    for (const AccessSite& second : sites) {
      if (!may_pass_value(first, second)) continue;
      if (after.empty()) after = reached_before(*first.instruction, synchronises_warp);
      if (!after.contains(second.instruction)) continue;
      writes.insert((llvm::isa<llvm::StoreInst>(first.instruction) ? first : second).instruction);
    }
  }
  for (llvm::Instruction* write : writes) {
    llvm::IRBuilder<> builder(write);
    emit_warp_call(builder, WarpOp::lockstep, builder.getInt32(~0U));
    builder.SetInsertPoint(write->getParent(), std::next(write->getIterator()));
    builder.SetCurrentDebugLocation(write->getDebugLoc());
    emit_warp_call(builder, WarpOp::lockstep, builder.getInt32(~0U));
  }
}

}  // namespace clyoke::compiler
