// Before: (uchar)f, (uint)f, a / b
// After:  (uchar)(int)f, f < 2^31 ? (int)f : (int)(f - 2^31) + 2^31, a / (b != 0 ? b : 1)
//
// OpenCL leaves open what these give out of range, and a processor's scalar and vector instructions
// differ there. A driver would also take a narrow result to be in range, which a proof relies on.

#include <llvm/IR/Module.h>

#include <algorithm>
#include <cmath>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

llvm::Value* power_of_two(const llvm::Value* real, unsigned exponent) {
  return llvm::ConstantFP::get(real->getType(), std::ldexp(1.0, static_cast<int>(exponent)));
}

llvm::Value* convert_unsigned(llvm::IRBuilder<>& builder, llvm::Value* real, llvm::Type* type) {
  const unsigned bits = type->getScalarSizeInBits();
  llvm::Value* half = power_of_two(real, bits - 1);
  llvm::Value* is_small = builder.CreateFCmpOLT(real, half);
  llvm::Value* low = builder.CreateFPToSI(
      builder.CreateSelect(is_small, real, builder.CreateFSub(real, half)), type);
  return builder.CreateSelect(is_small, low,
                              builder.CreateXor(low, llvm::APInt::getSignMask(bits)));
}

/// As NVIDIA's GPUs do, and CUDA programs may count on.
llvm::Value* saturate(llvm::IRBuilder<>& builder, llvm::Value* real, llvm::Value* converted,
                      bool is_signed) {
  const unsigned bits = converted->getType()->getScalarSizeInBits();
  const auto pick = [&](llvm::Value* condition, const llvm::APInt& value) {
    converted = builder.CreateSelect(condition, llvm::ConstantInt::get(converted->getType(), value),
                                     converted);
  };
  const llvm::APInt lowest = is_signed ? llvm::APInt::getSignMask(bits) : llvm::APInt(bits, 0);
  llvm::Value* end = power_of_two(real, is_signed ? bits - 1 : bits);
  pick(builder.CreateFCmpOGE(real, end), lowest - 1);
  pick(builder.CreateFCmpOLT(real, is_signed ? builder.CreateFNeg(end)
                                             : llvm::Constant::getNullValue(real->getType())),
       lowest);
  const bool is_wide = bits == 64 || real->getType()->getScalarSizeInBits() == 64;
  pick(builder.CreateFCmpUNO(real, real),
       is_wide ? llvm::APInt::getSignMask(bits) : llvm::APInt(bits, 0));
  return converted;
}

void define_conversion(llvm::CastInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* real = cast.getOperand(0);
  const unsigned bits = cast.getType()->getScalarSizeInBits();
  const bool is_cuda = cast.getModule()->getModuleFlag(cuda_flag) != nullptr;
  const bool is_signed = llvm::isa<llvm::FPToSIInst>(cast) || (bits < 32 && !is_cuda);
  llvm::Type* type = cast.getType()->getWithNewBitWidth(std::max(bits, 32U));
  llvm::Value* converted =
      is_signed ? builder.CreateFPToSI(real, type) : convert_unsigned(builder, real, type);
  if (is_cuda) converted = saturate(builder, real, converted, is_signed);
  replace_and_erase(cast, builder.CreateTrunc(converted, cast.getType()));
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
