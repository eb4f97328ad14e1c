// Before: hints such as llvm.expect and llvm.lifetime.start; memcpy and memset of a variable size;
//         arithmetic that also reports overflow
// After:  no hints; loops over bytes; plain arithmetic and comparisons

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/normalize/steps.h"

namespace clyoke::compiler {
namespace {

void lower_block_operation(llvm::MemIntrinsic& call) {
  llvm::IRBuilder<> builder(&call);
  const auto* size = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  if (auto* move = llvm::dyn_cast<llvm::MemMoveInst>(&call)) {
    if (size == nullptr) throw Obstacle(call, "a memmove of a variable size");
    const auto bytes = size->getZExtValue();
    llvm::Value* copy = emit_temporary(builder, llvm::ArrayType::get(builder.getInt8Ty(), bytes));
    builder.CreateMemCpy(copy, {}, move->getRawSource(), move->getSourceAlign(), bytes);
    builder.CreateMemCpy(move->getRawDest(), move->getDestAlign(), copy, {}, bytes);
  } else if (size == nullptr) {
    llvm::Value* end = builder.CreateZExt(call.getLength(), builder.getInt64Ty());
    emit_loop(builder, builder.getInt64(0), end, builder.getInt64(1), [&](llvm::Value* index) {
      llvm::Value* byte = call.getArgOperand(1);
      if (llvm::isa<llvm::MemCpyInst>(call)) {
        byte = builder.CreateLoad(builder.getInt8Ty(), builder.CreateInBoundsPtrAdd(byte, index));
      }
      builder.CreateStore(byte, builder.CreateInBoundsPtrAdd(call.getRawDest(), index));
    });
  } else if (!size->isZero()) {
    return;
  }
  call.eraseFromParent();
}

/// Computes in twice the width. For 64 bits the result has no type, and cannot be printed.
void lower_overflow_test(llvm::WithOverflowInst& call) {
  llvm::IRBuilder<> builder(&call);
  llvm::Type* type = call.getLHS()->getType();
  const auto widen = [&](llvm::Value* value) {
    return builder.CreateIntCast(value, type->getExtendedType(), call.isSigned());
  };
  llvm::Value* left = widen(call.getLHS());
  llvm::Value* exact = builder.CreateBinOp(call.getBinaryOp(), left, widen(call.getRHS()));
  llvm::Value* result = builder.CreateTrunc(exact, type);
  llvm::Value* pair = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), result, 0);
  replace_and_erase(call,
                    builder.CreateInsertValue(pair, builder.CreateICmpNE(widen(result), exact), 1));
}

}  // namespace

void lower_intrinsics(llvm::Function& kernel) {
  // Lifetimes tell SROA which variables are not carried around a loop.
  run_passes(kernel, "lower-expect,lower-constant-intrinsics,sroa<preserve-cfg>");
  for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(kernel)) {
    if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(call)) {
      lower_block_operation(*block);
    } else if (auto* test = llvm::dyn_cast<llvm::WithOverflowInst>(call)) {
      lower_overflow_test(*test);
    } else if (call->getType()->isVoidTy() &&
               (call->isAssumeLikeIntrinsic() ||
                call->getIntrinsicID() == llvm::Intrinsic::prefetch)) {
      call->eraseFromParent();
    }
  }
}

}  // namespace clyoke::compiler
