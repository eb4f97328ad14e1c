#include "compiler/helper/widen/shapes.h"

#include <llvm/ADT/PostOrderIterator.h>

#include <cstdlib>
#include <numeric>
#include <utility>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/check_marks.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/marks.h"

namespace clyoke::compiler {
namespace {

/// No access gains from more, and products of two stay far from overflow.
constexpr std::int64_t largest_stride = 1 << 20;

Shape shape_of_both(const Shape& one, const Shape& other) {
  if (one.stride != other.stride) return {};
  return {one.stride, one.is_certain && other.is_certain};
}

std::optional<std::int64_t> small_constant(const llvm::Value* value) {
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value);
  if (number == nullptr || number->getValue().abs().ugt(largest_stride)) return std::nullopt;
  return number->getSExtValue();
}

/// Whether it must happen once for each work-item, even with the same operands.
bool counts_work_items(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction) ||
         is_call_of(instruction, "printf") || is_warp_call(instruction);
}

}  // namespace

std::optional<std::uint64_t> implied_divisor(const llvm::BinaryOperator& operation) {
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(operation.getOperand(1));
  if (number == nullptr) return std::nullopt;
  const llvm::APInt& bits = number->getValue();
  if (operation.getOpcode() == llvm::Instruction::And) {
    if (bits.isMask() && bits.getActiveBits() + 1 < bits.getBitWidth())
      return bits.getZExtValue() + 1;
  } else if (operation.isShift() && operation.getOpcode() != llvm::Instruction::Shl) {
    if (bits.ult(bits.getBitWidth() - 1)) return std::uint64_t{1} << bits.getZExtValue();
  }
  return std::nullopt;
}

Shapes::Shapes(llvm::Function& kernel, unsigned lanes) : flow_(kernel), lanes_(lanes) {
  const auto branches_apart = [this](const llvm::BasicBlock& block) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    return branch != nullptr && branch->isConditional() && !of(branch->getCondition()).is_uniform();
  };
  // All starts as uniform, and only ever becomes less so.
  const llvm::ReversePostOrderTraversal order(&kernel);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const llvm::BasicBlock* block : order) {
      for (const llvm::Instruction& instruction : *block) has_changed |= update(instruction);
    }
    if (!has_changed) has_changed = flow_.find_divergence(branches_apart);
  }
}

Shape Shapes::of(const llvm::Value* value) const {
  if (!llvm::isa<llvm::Instruction>(value)) return Shape::uniform();
  return shapes_.lookup(value);
}

bool Shapes::update(const llvm::Instruction& instruction) {
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
  const Derived now =
      phi != nullptr ? Derived{StrideRule::none, merged(*phi)} : derive(instruction);
  const auto [entry, is_new] = shapes_.try_emplace(&instruction, now.shape);
  const Shape before = std::exchange(entry->second, shape_of_both(entry->second, now.shape));
  rules_[&instruction] = entry->second.stride ? now.rule : StrideRule::none;
  return is_new || entry->second != before;
}

/// Of what comes round a loop, nothing is known at first.
Shape Shapes::merged(const llvm::PHINode& phi) const {
  if (flow_.node_of(phi.getParent()).is_join) return {};
  llvm::SmallVector<Shape> known;
  for (const llvm::Value* incoming : phi.incoming_values()) {
    if (!llvm::isa<llvm::Instruction>(incoming) || shapes_.contains(incoming))
      known.push_back(of(incoming));
  }
  return std::accumulate(known.begin(), known.end(), known.front(), shape_of_both);
}

Shapes::Derived Shapes::with_stride(StrideRule rule, const llvm::Instruction& instruction,
                                    std::int64_t stride) const {
  const unsigned bits = instruction.getType()->getScalarSizeInBits();
  if (std::abs(stride) > largest_stride || !llvm::isIntN(bits, 2 * stride * lanes_)) return {};
  const auto is_certain = [this](const llvm::Value* operand) { return of(operand).is_certain; };
  return {rule,
          {stride,
           rule == StrideRule::linear && llvm::all_of(instruction.operand_values(), is_certain)}};
}

Shapes::Derived Shapes::derive(const llvm::Instruction& instruction) const {
  if (is_lane_source(instruction)) return {StrideRule::linear, {1, true}};
  if (is_shortcut(instruction)) return {StrideRule::linear, Shape::uniform()};
  if (counts_work_items(instruction)) return {};
  const auto operands = instruction.operand_values();
  if (llvm::all_of(operands, [this](const llvm::Value* it) { return of(it).is_uniform(); })) {
    return {StrideRule::linear, Shape::uniform()};
  }
  if (!instruction.getType()->isIntegerTy()) return {};
  if (const auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
    return derive_choice(*select);
  }
  if (!llvm::all_of(operands,
                    [this](const llvm::Value* it) { return of(it).stride.has_value(); })) {
    return {};
  }
  if (const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
    return derive_binary(*operation);
  }
  const std::int64_t stride = *of(instruction.getOperand(0)).stride;
  if (llvm::isa<llvm::TruncInst, llvm::FreezeInst>(instruction)) {
    return with_stride(StrideRule::linear, instruction, stride);
  }
  if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(instruction)) {
    return with_stride(stride == 0 ? StrideRule::linear : StrideRule::extension, instruction,
                       stride);
  }
  if (llvm::isa<llvm::ICmpInst>(instruction)) {
    const int moving = (stride != 0 ? 1 : 0) + (of(instruction.getOperand(1)).stride != 0 ? 1 : 0);
    if (moving < 2) {
      return with_stride(moving == 0 ? StrideRule::linear : StrideRule::comparison, instruction, 0);
    }
  }
  return {};
}

Shapes::Derived Shapes::derive_binary(const llvm::BinaryOperator& operation) const {
  const std::int64_t left = *of(operation.getOperand(0)).stride;
  const std::int64_t right = *of(operation.getOperand(1)).stride;
  const auto linear = [&](std::int64_t stride) {
    return with_stride(StrideRule::linear, operation, stride);
  };
  if (left == 0 && right == 0 && !operation.isIntDivRem()) return linear(0);
  const auto factor = small_constant(operation.getOperand(left == 0 ? 0 : 1));
  switch (operation.getOpcode()) {
    case llvm::Instruction::Add:
      return linear(left + right);
    case llvm::Instruction::Sub:
      return linear(left - right);
    case llvm::Instruction::Mul:
      return factor ? linear((left + right) * *factor) : Derived();
    case llvm::Instruction::Shl:
      return left != 0 && factor >= 0 && factor <= 20 ? linear(left << *factor) : Derived();
    default:
      return derive_division(operation);
  }
}

Shapes::Derived Shapes::derive_division(const llvm::BinaryOperator& operation) const {
  std::optional<std::uint64_t> divisor = implied_divisor(operation);
  const std::int64_t span = span_of(operation.getOperand(0));
  if ((!divisor && !operation.isIntDivRem()) || !of(operation.getOperand(1)).is_uniform() ||
      span < 0) {
    return {};
  }
  if (!divisor) divisor = small_constant(operation.getOperand(1));
  if (divisor && std::cmp_less_equal(*divisor, span)) return {};
  const auto opcode = operation.getOpcode();
  const bool is_remainder = opcode == llvm::Instruction::And || opcode == llvm::Instruction::URem ||
                            opcode == llvm::Instruction::SRem;
  return is_remainder
             ? with_stride(StrideRule::remainder, operation, *of(operation.getOperand(0)).stride)
             : with_stride(StrideRule::quotient, operation, 0);
}

Shapes::Derived Shapes::derive_choice(const llvm::SelectInst& select) const {
  if (of(select.getCondition()).stride != 0) return {};
  const Shape first = of(select.getTrueValue());
  const Shape second = of(select.getFalseValue());
  if (first.stride && first.stride == second.stride) {
    return with_stride(StrideRule::linear, select, *first.stride);
  }
  // As at a clamped edge, the operand that moves is taken to be the usual one.
  for (const Shape* operand : {&first, &second}) {
    if (operand->stride && *operand->stride != 0)
      return with_stride(StrideRule::choice, select, *operand->stride);
  }
  return {};
}

}  // namespace clyoke::compiler
