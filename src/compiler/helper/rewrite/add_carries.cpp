// Before: atomic_add(total + offset, v)
// After:  old = atomic_add(total + offset, v);
//         if (old + v wraps) atomic_add(carry + offset, it wraps upwards ? 1 : -1);

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {
namespace {

/// 1 if the atomic wraps its value upwards, -1 if downwards, and otherwise 0.
llvm::Value* wraps_of(llvm::IRBuilder<>& builder, llvm::AtomicRMWInst& atomic, bool is_signed) {
  const bool adds = atomic.getOperation() == llvm::AtomicRMWInst::Add;
  llvm::Value* operand = atomic.getValOperand();
  llvm::Value* after =
      adds ? builder.CreateAdd(&atomic, operand) : builder.CreateSub(&atomic, operand);
  llvm::Value* is_negative = is_signed ? builder.CreateIsNeg(operand) : builder.getFalse();
  llvm::Value* should_rise = builder.CreateXor(is_negative, builder.getInt1(adds));
  const auto is_less = [&](llvm::Value* left, llvm::Value* right) {
    llvm::Value* holds =
        is_signed ? builder.CreateICmpSLT(left, right) : builder.CreateICmpULT(left, right);
    return builder.CreateZExt(holds, atomic.getType());
  };
  llvm::Value* upwards = is_less(after, &atomic);
  return builder.CreateSelect(should_rise, upwards, builder.CreateNeg(is_less(&atomic, after)));
}

}  // namespace

void add_carries(const HiddenArguments& hidden, const Rewrite::Carry& carry) {
  using Atomic = llvm::AtomicRMWInst;
  llvm::Value* carries = hidden.find(HiddenArgument::Kind::carry, carry.argument);
  for (Atomic* atomic : all_of_kind<Atomic>(hidden.kernel())) {
    const Address address = address_of(atomic->getPointerOperand());
    const Atomic::BinOp operation = atomic->getOperation();
    if (address.object != hidden.kernel().getArg(carry.argument) ||
        !atomic->getType()->isIntegerTy(carry.bits) ||
        (operation != Atomic::Add && operation != Atomic::Sub)) {
      continue;
    }
    llvm::Instruction* next = atomic->getNextNode();
    llvm::IRBuilder<> builder(next);
    llvm::Value* wraps = wraps_of(builder, *atomic, carry.is_signed);
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
        builder.CreateIsNotNull(wraps), next, false,
        llvm::MDBuilder(atomic->getContext()).createUnlikelyBranchWeights()));
    builder.CreateAtomicRMW(Atomic::Add, builder.CreatePtrAdd(carries, address.offset), wraps, {},
                            llvm::AtomicOrdering::Monotonic);
  }
}

}  // namespace clyoke::compiler
