// A value with a stride is known from its first lane, which takes scalar instructions alone. Where
// the stride is only likely, a few more tell whether it holds in this wave.

#include <cstdlib>
#include <utility>

#include "compiler/helper/rewrite/check_marks.h"
#include "compiler/helper/widen/marks.h"
#include "compiler/helper/widen/wave.h"

namespace clyoke::compiler {
namespace {

/// Whether the lanes of a value with a stride lie between its first and its last.
llvm::Value* does_not_wrap(Wave& wave, llvm::Value* scalar, bool is_signed) {
  const std::int64_t span = wave.shapes.span_of(scalar);
  const unsigned bits = scalar->getType()->getIntegerBitWidth();
  const llvm::APInt lowest =
      is_signed ? llvm::APInt::getSignedMinValue(bits) : llvm::APInt(bits, 0);
  const llvm::APInt end = span > 0 ? lowest - 1 : lowest;
  const auto unsigned_test = span > 0 ? llvm::CmpInst::ICMP_ULE : llvm::CmpInst::ICMP_UGE;
  return wave.builder.CreateICmp(
      is_signed ? llvm::CmpInst::getSignedPredicate(unsigned_test) : unsigned_test,
      wave.value_of(scalar).first, wave.builder.getInt(end - llvm::APInt(bits, span, true)));
}

WideValue first_of_division(Wave& wave, const llvm::BinaryOperator& operation, bool is_remainder) {
  WaveBuilder& builder = wave.builder;
  llvm::Value* dividend = wave.value_of(operation.getOperand(0)).first;
  const auto number = [&](std::uint64_t value) {
    return llvm::ConstantInt::get(dividend->getType(), value);
  };
  const auto implied = implied_divisor(operation);
  llvm::Value* divisor = implied ? number(*implied) : wave.value_of(operation.getOperand(1)).first;
  llvm::Value* span = number(wave.shapes.span_of(operation.getOperand(0)));

  // Where nothing is negative, signs do not matter and nothing wraps.
  llvm::Value* is_plain = builder.CreateICmpSGT(divisor, span);
  divisor = builder.CreateSelect(is_plain, divisor, number(1));
  llvm::Value* last = builder.CreateAdd(dividend, span);
  is_plain = builder.both(is_plain, builder.CreateIsNotNeg(builder.CreateOr(dividend, last)));
  llvm::Value* remainder = builder.CreateURem(dividend, divisor);
  llvm::Value* fits = builder.CreateICmpULT(builder.CreateAdd(remainder, span), divisor);
  return {nullptr, is_remainder ? remainder : builder.CreateUDiv(dividend, divisor),
          builder.both(is_plain, fits)};
}

WideValue first_of_comparison(Wave& wave, const llvm::ICmpInst& comparison) {
  WaveBuilder& builder = wave.builder;
  llvm::Value* moving = comparison.getOperand(0);
  llvm::Value* fixed = comparison.getOperand(1);
  auto predicate = comparison.getPredicate();
  if (wave.shapes.of(moving).stride == 0) {
    std::swap(moving, fixed);
    predicate = comparison.getSwappedPredicate();
  }
  const std::int64_t span = wave.shapes.span_of(moving);
  llvm::Value* first = wave.value_of(moving).first;
  llvm::Value* bound = wave.value_of(fixed).first;
  if (comparison.isEquality()) {
    llvm::Value* distance =
        span > 0 ? builder.CreateSub(bound, first) : builder.CreateSub(first, bound);
    return {
        nullptr, builder.getInt1(predicate == llvm::CmpInst::ICMP_NE),
        builder.CreateICmpUGT(distance, llvm::ConstantInt::get(first->getType(), std::abs(span)))};
  }
  llvm::Value* last =
      builder.CreateAdd(first, llvm::ConstantInt::getSigned(first->getType(), span));
  llvm::Value* answer = builder.CreateICmp(predicate, first, bound);
  llvm::Value* agree = builder.CreateICmpEQ(answer, builder.CreateICmp(predicate, last, bound));
  return {nullptr, answer, builder.both(agree, does_not_wrap(wave, moving, comparison.isSigned()))};
}

WideValue first_of_choice(Wave& wave, const llvm::SelectInst& select) {
  WaveBuilder& builder = wave.builder;
  const bool takes_first =
      wave.shapes.of(select.getTrueValue()).stride == wave.shapes.of(&select).stride;
  const WideValue condition = wave.value_of(select.getOperand(0));
  const WideValue usual = wave.value_of(select.getOperand(takes_first ? 1 : 2));
  llvm::Value* is_taken = takes_first ? condition.first : builder.CreateNot(condition.first);
  return {nullptr, usual.first, builder.both(builder.both(condition.holds, is_taken), usual.holds)};
}

}  // namespace

WideValue emit_first_lane(Wave& wave, const llvm::Instruction& instruction) {
  WaveBuilder& builder = wave.builder;
  if (is_call_of(instruction, lane_query)) return {nullptr, builder.getInt64(0), builder.getTrue()};
  if (is_shortcut(instruction)) {
    llvm::Value* must_check = builder.CreateNot(wave.vector_of(instruction.getOperand(0)));
    return {nullptr, builder.CreateNot(builder.any(builder.both(wave.mask, must_check))),
            builder.getTrue()};
  }
  WideValue result{nullptr, nullptr, builder.getTrue()};
  const StrideRule rule = wave.shapes.rule_of(instruction);
  switch (rule) {
    case StrideRule::choice:
      return first_of_choice(wave, llvm::cast<llvm::SelectInst>(instruction));
    case StrideRule::quotient:
    case StrideRule::remainder:
      result = first_of_division(wave, llvm::cast<llvm::BinaryOperator>(instruction),
                                 rule == StrideRule::remainder);
      break;
    case StrideRule::comparison:
      result = first_of_comparison(wave, llvm::cast<llvm::ICmpInst>(instruction));
      break;
    case StrideRule::extension:
      result.holds =
          does_not_wrap(wave, instruction.getOperand(0), llvm::isa<llvm::SExtInst>(instruction));
      [[fallthrough]];
    default:
      result.first = wave.copy_for_first_lane(instruction);
  }
  for (llvm::Value* operand : instruction.operands()) {
    result.holds = builder.both(result.holds, wave.value_of(operand).holds);
  }
  return result;
}

}  // namespace clyoke::compiler
