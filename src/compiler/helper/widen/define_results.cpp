// Before: (uchar)f, (uint)f, a / b
// After:  (uchar)(int)f, f < 2^31 ? (int)f : (int)(f - 2^31) + 2^31, a / (b != 0 ? b : 1)
//
// OpenCL leaves open what these give out of range, and a processor's scalar and vector instructions
// differ there. A driver would also take a narrow result to be in range, which a proof relies on.

#include <cmath>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

void define_conversion(llvm::CastInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* real = cast.getOperand(0);
  llvm::Type* type = cast.getType();
  const unsigned bits = type->getScalarSizeInBits();
  if (bits < 32) {
    replace_and_erase(
        cast, builder.CreateTrunc(builder.CreateFPToSI(real, type->getWithNewBitWidth(32)), type));
  } else if (llvm::isa<llvm::FPToUIInst>(cast) && real->getType()->getScalarSizeInBits() >= 32) {
    llvm::Value* half =
        llvm::ConstantFP::get(real->getType(), std::ldexp(1.0, static_cast<int>(bits) - 1));
    llvm::Value* is_small = builder.CreateFCmpOLT(real, half);
    llvm::Value* low = builder.CreateFPToSI(
        builder.CreateSelect(is_small, real, builder.CreateFSub(real, half)), type);
    replace_and_erase(cast,
                      builder.CreateSelect(is_small, low,
                                           builder.CreateXor(low, llvm::APInt::getSignMask(bits))));
  }
}

void define_division(llvm::BinaryOperator& division) {
  llvm::Value* divisor = division.getOperand(1);
  if (llvm::isa<llvm::Constant>(divisor)) return;
  llvm::IRBuilder<> builder(&division);
  division.setOperand(1,
                      builder.CreateSelect(builder.CreateIsNull(divisor),
                                           llvm::ConstantInt::get(divisor->getType(), 1), divisor));
}

}  // namespace

void define_results(llvm::Function& kernel) {
  for (llvm::CastInst* cast : all_of_kind<llvm::CastInst>(kernel)) {
    if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(cast)) define_conversion(*cast);
  }
  for (auto* operation : all_of_kind<llvm::BinaryOperator>(kernel)) {
    if (operation->isIntDivRem()) define_division(*operation);
  }
}

}  // namespace clyoke::compiler
