// Before: atomic_add(total + offset, v)
// After:  old = atomic_add(total + offset, v);
//         if (old + v wraps) atomic_add(carry + offset, it wraps upwards ? 1 : -1);

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {

void add_carries(const HiddenArguments& hidden, const Rewrite::Carry& carry) {
  using Atomic = llvm::AtomicRMWInst;
  llvm::Value* carries = hidden.find(HiddenArgument::Kind::carry, carry.argument);
  for (Atomic* atomic : all_of_kind<Atomic>(hidden.kernel())) {
    const Address address = address_of(atomic->getPointerOperand());
    const bool adds = atomic->getOperation() == Atomic::Add;
    if (address.object != hidden.kernel().getArg(carry.argument) ||
        !atomic->getType()->isIntegerTy(32) || (!adds && atomic->getOperation() != Atomic::Sub)) {
      continue;
    }
    llvm::Instruction* next = atomic->getNextNode();
    llvm::IRBuilder<> builder(next);
    const auto widen = [&](llvm::Value* value) {
      return builder.CreateIntCast(value, builder.getInt64Ty(), carry.is_signed);
    };
    llvm::Value* operand = widen(atomic->getValOperand());
    llvm::Value* exact = builder.CreateBinOp(adds ? llvm::Instruction::Add : llvm::Instruction::Sub,
                                             widen(atomic), operand);
    llvm::Value* lost =
        builder.CreateSub(exact, widen(builder.CreateTrunc(exact, atomic->getType())));

    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
        builder.CreateIsNotNull(lost), next, false,
        llvm::MDBuilder(atomic->getContext()).createUnlikelyBranchWeights()));
    llvm::Value* wraps = builder.CreateTrunc(builder.CreateAShr(lost, 32), atomic->getType());
    builder.CreateAtomicRMW(Atomic::Add, builder.CreatePtrAdd(carries, address.offset), wraps, {},
                            llvm::AtomicOrdering::Monotonic);
  }
}

}  // namespace clyoke::compiler
