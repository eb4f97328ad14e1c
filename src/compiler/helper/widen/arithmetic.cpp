// Before: c = a / b;  d = sqrt(c);  e = tgamma(d)
// After:  the same on vectors. What has no vector form runs for one active lane after another.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <string>

#include "compiler/helper/normal_form.h"
#include "compiler/helper/widen/routines.h"
#include "compiler/helper/widen/wave.h"

namespace clyoke::compiler {
namespace {

/// Processors divide no vectors of integers, but a double holds a quotient of 32 bits exactly.
llvm::Value* divide_as_doubles(Wave& wave, llvm::Value* dividend, llvm::Value* divisor,
                               bool is_signed, bool is_remainder) {
  WaveBuilder& builder = wave.builder;
  llvm::Type* type = dividend->getType();
  llvm::Type* real = builder.wide(builder.getDoubleTy());
  divisor = builder.CreateSelect(wave.mask, divisor, llvm::ConstantInt::get(type, 1));
  const auto to_real = is_signed ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
  llvm::Value* above = builder.CreateCast(to_real, dividend, real);
  llvm::Value* ratio = builder.CreateFDiv(above, builder.CreateCast(to_real, divisor, real));
  llvm::Value* quotient =
      is_signed ? builder.CreateFPToSI(ratio, type) : builder.CreateFPToUI(ratio, type);
  return is_remainder ? builder.CreateSub(dividend, builder.CreateMul(quotient, divisor))
                      : quotient;
}

llvm::Value* divide(Wave& wave, const llvm::BinaryOperator& operation) {
  WaveBuilder& builder = wave.builder;
  const auto opcode = operation.getOpcode();
  const bool is_signed = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem;
  const bool is_remainder = opcode == llvm::Instruction::URem || opcode == llvm::Instruction::SRem;
  llvm::Value* dividend = wave.vector_of(operation.getOperand(0));
  llvm::Value* divisor = wave.vector_of(operation.getOperand(1));
  if (operation.getType()->getIntegerBitWidth() <= 32) {
    return divide_as_doubles(wave, dividend, divisor, is_signed, is_remainder);
  }
  const auto divide_low_halves = [&] {
    llvm::Type* narrow = builder.wide(builder.getInt32Ty());
    llvm::Value* low = builder.CreateTrunc(dividend, narrow);
    return builder.CreateZExt(
        divide_as_doubles(wave, low, builder.CreateTrunc(divisor, narrow), true, is_remainder),
        dividend->getType());
  };
  llvm::Value* is_large =
      builder.CreateIsNotNull(builder.CreateLShr(builder.CreateOr(dividend, divisor), 31));
  return builder.choose(
      builder.any(builder.both(wave.mask, is_large)),
      [&] { return wave.run_lane_by_lane(operation); }, divide_low_halves, Odds::even);
}

llvm::Value* widen_binary(Wave& wave, const llvm::BinaryOperator& operation,
                          const WideValue& known) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(operation.getOperand(1));
  if (!operation.isIntDivRem() ||
      (constant != nullptr && !constant->isZero() && !constant->isMinusOne())) {
    llvm::Value* left = wave.vector_of(operation.getOperand(0));
    return wave.builder.CreateBinOp(operation.getOpcode(), left,
                                    wave.vector_of(operation.getOperand(1)));
  }
  if (operation.use_empty()) return nullptr;
  if (known.first == nullptr) return divide(wave, operation);
  return wave.builder.choose(
      known.holds,
      [&] { return wave.with_stride(known.first, *wave.shapes.of(&operation).stride); },
      [&] { return divide(wave, operation); }, Odds::likely);
}

/// The 32-bit value that a factor of 64 bits stands for, or null.
llvm::Value* narrow_factor(llvm::Value* factor) {
  llvm::Type* word = llvm::Type::getInt32Ty(factor->getContext());
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(factor)) {
    return number->getValue().isIntN(32) ? llvm::ConstantInt::get(word, number->getZExtValue())
                                         : nullptr;
  }
  const auto* extension = llvm::dyn_cast<llvm::ZExtInst>(factor);
  return extension != nullptr && extension->getSrcTy() == word ? extension->getOperand(0) : nullptr;
}

/// One half of `(ulong)a * b`, as in hashes and random numbers. The even and the odd lanes are
/// multiplied where they stand, which spares spreading them out. Null for any other cast.
llvm::Value* half_of_product(Wave& wave, const llvm::CastInst& cast) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* product = cast.getOperand(0);
  if (!cast.getType()->isIntegerTy(32) || !product->getType()->isIntegerTy(64)) return nullptr;
  llvm::Value* shifted = nullptr;
  const bool is_high = pattern::match(
      product, pattern::m_LShr(pattern::m_Value(shifted), pattern::m_SpecificInt(32)));
  llvm::Value* left = nullptr;
  llvm::Value* right = nullptr;
  if (!pattern::match(is_high ? shifted : product,
                      pattern::m_Mul(pattern::m_Value(left), pattern::m_Value(right))) ||
      narrow_factor(left) == nullptr || narrow_factor(right) == nullptr) {
    return nullptr;
  }
  WaveBuilder& builder = wave.builder;
  const auto as_pairs = [&](llvm::Value* factor) {
    llvm::Type* pairs = llvm::FixedVectorType::get(builder.getInt64Ty(), builder.lanes / 2);
    if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(factor)) {
      return static_cast<llvm::Value*>(
          llvm::ConstantInt::get(pairs, number->getZExtValue() * 0x1'0000'0001));
    }
    return builder.CreateBitCast(wave.vector_of(narrow_factor(factor)), pairs);
  };
  left = as_pairs(left);
  right = as_pairs(right);
  llvm::Value* even = builder.CreateAnd(left, UINT32_MAX);
  even = builder.CreateMul(even, builder.CreateAnd(right, UINT32_MAX));
  llvm::Value* odd = builder.CreateLShr(left, 32);
  odd = builder.CreateMul(odd, builder.CreateLShr(right, 32));
  llvm::Type* words = builder.wide(cast.getType());
  even = builder.CreateBitCast(even, words);
  return builder.permute(even, builder.CreateBitCast(odd, words), [&](int lane) {
    return lane % 2 * static_cast<int>(builder.lanes) + lane / 2 * 2 + (is_high ? 1 : 0);
  });
}

llvm::Value* widen_cast(Wave& wave, const llvm::CastInst& cast) {
  if (llvm::Value* half = half_of_product(wave, cast)) return half;
  WaveBuilder& builder = wave.builder;
  llvm::Value* operand = wave.vector_of(cast.getOperand(0));
  if (llvm::isa<llvm::TruncInst>(cast) && cast.getType()->isIntegerTy(1)) {
    return builder.CreateIsNotNull(builder.CreateAnd(operand, 1));
  }
  return builder.CreateCast(cast.getOpcode(), operand, builder.wide(cast.getType()));
}

/// Whether a factor comes from an argument or a buffer, so that no driver can find it constant.
bool rests_on_input(const llvm::Instruction& product) {
  llvm::SetVector<const llvm::Value*> sources;
  sources.insert(product.getOperand(0));
  sources.insert(product.getOperand(1));
  for (std::size_t next = 0; next < sources.size(); ++next) {
    if (llvm::isa<llvm::Argument>(sources[next])) return true;
    if (const auto* user = llvm::dyn_cast<llvm::Instruction>(sources[next]))
      sources.insert(user->value_op_begin(), user->value_op_end());
  }
  return false;
}

std::string function_name(const llvm::CallInst& call) {
  if (const auto built_in = built_in_of(call)) return built_in->name;
  if (call.getIntrinsicID() == llvm::Intrinsic::ctpop) return "popcount";
  return llvm::Intrinsic::getBaseName(call.getIntrinsicID()).split('.').second.str();
}

llvm::Value* widen_call(Wave& wave, const llvm::CallInst& call) {
  WaveBuilder& builder = wave.builder;
  // A product of two constants must be fused explicitly, which takes a call for each register.
  const bool is_fused = call.getIntrinsicID() == llvm::Intrinsic::fmuladd && rests_on_input(call);
  const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call);
  const std::string name = function_name(call);
  if (!is_fused && extreme == nullptr && !is_exact_function(name))
    return wave.run_lane_by_lane(call);

  llvm::SmallVector<llvm::Value*> vectors;
  for (llvm::Value* argument : call.args()) vectors.push_back(wave.vector_of(argument));
  if (is_fused)
    return builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, vectors[0]->getType(), vectors);
  if (extreme != nullptr) {
    return builder.CreateSelect(builder.CreateICmp(extreme->getPredicate(), vectors[0], vectors[1]),
                                vectors[0], vectors[1]);
  }
  return builder.in_registers(call.getType()->getScalarSizeInBits(),
                              [&](unsigned first, unsigned count) {
                                llvm::SmallVector<llvm::Value*> pieces;
                                for (llvm::Value* vector : vectors)
                                  pieces.push_back(builder.slice(vector, first, count));
                                return call_exact(builder, name, pieces);
                              });
}

llvm::Value* widen_comparison(Wave& wave, const llvm::CmpInst& comparison) {
  WaveBuilder& builder = wave.builder;
  llvm::Value* left = wave.vector_of(comparison.getOperand(0));
  llvm::Value* mask =
      builder.CreateCmp(comparison.getPredicate(), left, wave.vector_of(comparison.getOperand(1)));
  const auto only_picks = [](const llvm::User* user) {
    return llvm::isa<llvm::SelectInst>(user) && !user->getType()->isIntegerTy(1);
  };
  // A driver does well with a mask that is used at once, and with AVX-512's mask registers.
  if (builder.register_lanes >= 16 || left->getType()->getScalarSizeInBits() < 32 ||
      llvm::all_of(comparison.users(), only_picks)) {
    return mask;
  }
  return builder.in_registers(32, [&](unsigned first, unsigned count) {
    return call_opaque(builder, builder.slice(mask, first, count));
  });
}

/// The vector of a cmpxchg holds the old values.
llvm::Value* widen_part(Wave& wave, const llvm::ExtractValueInst& part) {
  auto* swap = llvm::cast<llvm::AtomicCmpXchgInst>(part.getOperand(0));
  llvm::Value* old = wave.vector_of(swap);
  if (part.getIndices().front() == 0) return old;
  return wave.builder.CreateICmpEQ(old, wave.vector_of(swap->getCompareOperand()));
}

}  // namespace

llvm::Value* emit_computation(Wave& wave, const llvm::Instruction& instruction,
                              const WideValue& known) {
  WaveBuilder& builder = wave.builder;
  if (const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
    return widen_binary(wave, *operation, known);
  }
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction))
    return widen_cast(wave, *cast);
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction))
    return widen_call(wave, *call);
  if (const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction))
    return widen_part(wave, *part);

  if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction))
    return widen_comparison(wave, *comparison);

  llvm::SmallVector<llvm::Value*> operands;
  for (llvm::Value* operand : instruction.operands()) operands.push_back(wave.vector_of(operand));
  if (llvm::isa<llvm::SelectInst>(instruction))
    return builder.CreateSelect(operands[0], operands[1], operands[2]);
  if (llvm::isa<llvm::FreezeInst>(instruction)) return operands[0];
  return builder.CreateUnOp(llvm::cast<llvm::UnaryOperator>(instruction).getOpcode(), operands[0]);
}

}  // namespace clyoke::compiler
