// Before: p = a * b;  r = p + c;  s = d * e + f
// After:  r = fma(a, b, c);  s = fma(d, e, f)        and the driver may contract nothing
//
// What a driver contracts depends on the code around it, such as a loop to hoist a product out of.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {
namespace {

void replace_by_fma(llvm::Instruction& old, llvm::Value* a, llvm::Value* b, llvm::Value* c) {
  llvm::IRBuilder<> builder(&old);
  replace_and_erase(old, builder.CreateIntrinsic(llvm::Intrinsic::fma, {old.getType()}, {a, b, c}));
}

void contract(llvm::BinaryOperator& sum) {
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  if (!subtracts && sum.getOpcode() != llvm::Instruction::FAdd) return;
  for (const unsigned side : {0U, 1U}) {
    const auto* product = llvm::dyn_cast<llvm::BinaryOperator>(sum.getOperand(side));
    if (product == nullptr || product->getOpcode() != llvm::Instruction::FMul ||
        !product->hasOneUse() || product->getParent() != sum.getParent()) {
      continue;
    }
    llvm::IRBuilder<> builder(&sum);
    llvm::Value* factor = product->getOperand(0);
    llvm::Value* term = sum.getOperand(1 - side);
    llvm::Value*& negative = side == 0 ? term : factor;
    if (subtracts) negative = builder.CreateFNeg(negative);
    return replace_by_fma(sum, factor, product->getOperand(1), term);
  }
}

}  // namespace

void settle_contraction(llvm::Function& kernel) {
  for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(kernel)) {
    if (call->getIntrinsicID() == llvm::Intrinsic::fmuladd)
      replace_by_fma(*call, call->getArgOperand(0), call->getArgOperand(1), call->getArgOperand(2));
  }
  llvm::Module& module = *kernel.getParent();
  if (module.getModuleFlag(unfused_flag) != nullptr) return;
  for (auto* operation : all_of_kind<llvm::BinaryOperator>(kernel)) contract(*operation);
  module.addModuleFlag(llvm::Module::Max, unfused_flag, 1);
}

}  // namespace clyoke::compiler
