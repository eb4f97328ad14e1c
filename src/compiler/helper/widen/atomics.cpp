// Before: old = atomic_add(total, v)          with one address in all lanes
// After:  old = atomic_add(total, the sum of v) + the sum of v in the lanes before
//
// That is one of the orders in which the work-items could have come.

#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/widen/wave.h"

namespace clyoke::compiler {
namespace {

using Update = llvm::AtomicRMWInst;

/// The operand that changes nothing, or null if updates of that kind do not combine.
llvm::Constant* neutral_operand(Update::BinOp operation, llvm::Type* type) {
  const unsigned bits = type->getScalarSizeInBits();
  switch (operation) {
    case Update::Add:
    case Update::Sub:
    case Update::Or:
    case Update::Xor:
    case Update::UMax:
      return llvm::Constant::getNullValue(type);
    case Update::And:
    case Update::UMin:
      return llvm::Constant::getAllOnesValue(type);
    case Update::Min:
      return llvm::ConstantInt::get(type, llvm::APInt::getSignedMaxValue(bits));
    case Update::Max:
      return llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(bits));
    case Update::FAdd:
      return llvm::ConstantFP::getNegativeZero(type);
    default:
      return nullptr;
  }
}

}  // namespace

llvm::Value* emit_atomic_update(Wave& wave, const Update& atomic) {
  WaveBuilder& builder = wave.builder;
  const Update::BinOp operation = atomic.getOperation();
  llvm::Constant* neutral = neutral_operand(operation, atomic.getType());
  if (neutral == nullptr || !wave.shapes.of(atomic.getPointerOperand()).is_uniform()) {
    return wave.run_lane_by_lane(atomic);
  }
  llvm::Value* nothing = builder.splat(neutral);
  const int lanes = static_cast<int>(builder.lanes);
  const auto shifted = [&](llvm::Value* vector, int by) {
    return builder.permute(nothing, vector, [&](int lane) { return lanes + lane - by; });
  };
  const Update::BinOp combining = operation == Update::Sub ? Update::Add : operation;
  llvm::Value* scan =
      builder.CreateSelect(wave.mask, wave.vector_of(atomic.getOperand(1)), nothing);
  for (int by = 1; by < lanes; by *= 2)
    scan = llvm::buildAtomicRMWValue(combining, builder, shifted(scan, by), scan);

  llvm::Instruction* once = atomic.clone();
  once->setOperand(0, wave.value_of(atomic.getOperand(0)).first);
  once->setOperand(1, builder.CreateExtractElement(scan, lanes - 1));
  llvm::Value* old = builder.splat(builder.Insert(once));
  return llvm::buildAtomicRMWValue(operation, builder, old, shifted(scan, 1));
}

}  // namespace clyoke::compiler
