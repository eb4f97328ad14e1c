#include <llvm/IR/PatternMatch.h>

#include "compiler/helper/footprint/translator.h"

// The values that a loop carries along, as formulas of its counter.
namespace clyoke::compiler {

std::optional<NodeId> Translator::invariant(llvm::Value* value, const llvm::Loop& loop,
                                            unsigned depth) {
  if (integer_lanes(value->getType()) != 1 || value->getType()->isVectorTy()) return std::nullopt;
  if (loop.isLoopInvariant(value)) return node(value);
  auto* instruction = llvm::cast<llvm::Instruction>(value);
  if (depth > 6 || llvm::isa<llvm::PHINode>(instruction)) return std::nullopt;
  if (auto* read = llvm::dyn_cast<llvm::LoadInst>(instruction)) {
    const std::optional<NodeId> found = load(*read, 0);
    if (!found || formulas_[*found].op != Op::argument) return std::nullopt;
    return nodes_[{value, 0}] = *found;
  }
  for (llvm::Value* operand : instruction->operands()) {
    if (!llvm::isa<llvm::Function>(operand) && !invariant(operand, loop, depth + 1)) {
      return std::nullopt;
    }
  }
  const std::optional<NodeId> found = formula(*instruction, 0);
  // An unknown part, as in an overflowing `mul24`, would differ from one repeat to the next.
  if (!found || (llvm::isa<llvm::CallBase>(instruction) && !formulas_[*found].operands.empty())) {
    return std::nullopt;
  }
  return nodes_[{value, 0}] = *found;
}

/// `value - phi`, if that is the same each time.
std::optional<NodeId> Translator::step_of(llvm::Value* value, llvm::PHINode& phi,
                                          const llvm::Loop& loop) {
  const unsigned bits = phi.getType()->getScalarSizeInBits();
  NodeId step = formulas_.constant(bits, 0);
  while (value != &phi) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (instruction == nullptr || value->getType()->getScalarSizeInBits() < bits)
      return std::nullopt;
    if (llvm::isa<llvm::SExtInst, llvm::ZExtInst, llvm::TruncInst>(instruction)) {
      value = instruction->getOperand(0);
      continue;
    }
    const bool is_sum = instruction->getOpcode() == llvm::Instruction::Add;
    if (!is_sum && instruction->getOpcode() != llvm::Instruction::Sub) return std::nullopt;
    std::optional<NodeId> part = invariant(instruction->getOperand(1), loop);
    value = instruction->getOperand(part ? 0 : 1);
    if (!part && is_sum) part = invariant(instruction->getOperand(0), loop);
    if (!part) return std::nullopt;
    const NodeId narrow = formulas_.cast(*part, bits, false);
    const bool is_first = is_sum && step == formulas_.constant(bits, 0);
    step = is_first ? narrow : formulas_.binary(is_sum ? Op::add : Op::sub, step, narrow);
  }
  return step;
}

std::optional<NodeId> Translator::recurrence(llvm::PHINode& phi, unsigned lane,
                                             const llvm::Loop& loop) {
  using namespace llvm::PatternMatch;
  if (loop.getLoopLatch() == nullptr || loop.getLoopPredecessor() == nullptr) return std::nullopt;
  Loop& made = footprint_.loops[loop_indices_.at(&loop)];
  const unsigned bits = phi.getType()->getScalarSizeInBits();
  const NodeId start = node(phi.getIncomingValueForBlock(loop.getLoopPredecessor()), lane);
  llvm::Value* next = phi.getIncomingValueForBlock(loop.getLoopLatch());
  if (const auto step = step_of(next, phi, loop)) {
    const NodeId moved =
        formulas_.binary(Op::mul, formulas_.cast(made.counter, bits, false), *step);
    return formulas_.binary(Op::add, start, moved);
  }

  const llvm::APInt* number = nullptr;
  const bool is_shift = match(next, m_Shift(m_Specific(&phi), m_APInt(number)));
  if (is_shift || match(next, m_BinOp(m_Specific(&phi), m_Power2(number)))) {
    const auto opcode = llvm::cast<llvm::Instruction>(next)->getOpcode();
    const bool is_positive = formulas_[start].op == Op::constant && formulas_[start].number >= 0;
    const auto places =
        static_cast<std::int64_t>(is_shift ? number->getZExtValue() : number->logBase2());
    // A count of 64 bits cannot wrap before the value has been shifted out.
    const NodeId by =
        formulas_.binary(Op::mul, formulas_.least(made.counter, formulas_.constant(64, 64), false),
                         formulas_.constant(64, places));
    const auto shifted = [&](Op op) {
      made.has_shifts = true;
      return formulas_.binary(op, start, by);
    };
    if (opcode == llvm::Instruction::Shl || opcode == llvm::Instruction::Mul)
      return shifted(Op::shl);
    if (opcode == llvm::Instruction::LShr || opcode == llvm::Instruction::UDiv)
      return shifted(Op::lshr);
    if (opcode == llvm::Instruction::AShr) return shifted(Op::ashr);
    if (opcode == llvm::Instruction::SDiv && !number->isNegative()) {
      if (is_positive) return shifted(Op::ashr);
      const NodeId is_negative = formulas_.binary(Op::slt, start, formulas_.constant(bits, 0));
      const NodeId halved =
          formulas_.select(is_negative, formulas_.unknown(bits), shifted(Op::ashr));
      carried_.push_back({&phi, lane});
      return halved;
    }
  }
  if (!formulas_.follows_launch(start)) return std::nullopt;
  // A place in a text that moves by varying steps still moves with its start.
  carried_.push_back({&phi, lane, start});
  return formulas_.binary(Op::add, start, formulas_.unknown(bits));
}

bool Translator::ends_with_test(const llvm::Loop& loop) {
  if (!is_reducible_ || loop.getExitingBlock() != loop.getHeader()) return false;
  const auto is_outside = [&](const llvm::User* user) {
    return !loop.contains(llvm::cast<llvm::Instruction>(user));
  };
  return llvm::all_of(*loop.getHeader(), [&](llvm::Instruction& it) {
    const bool is_used_later = llvm::any_of(it.users(), is_outside);
    const auto found = nodes_.find({&it, 0});
    if (!llvm::isa<llvm::PHINode>(it)) {
      return it.isTerminator() ||
             (found != nodes_.end() && !it.mayReadOrWriteMemory() && !is_used_later);
    }
    if (!is_used_later || found == nodes_.end()) return true;
    // What `recurrence` makes of a value that changes by no rule.
    const Node& made = formulas_[found->second];
    return made.op == Op::unknown ||
           (made.op == Op::add && formulas_[made.operands[1]].op == Op::unknown);
  });
}

/// If a loop ends when two values are equal, its counter never passes the count at which they first
/// are. Then `j != end` is `counter < end - begin`, which gives a bound. So does `j-- > begin`,
/// where nothing else shows that an unsigned `j` does not wrap.
std::optional<NodeId> Translator::has_arrived(llvm::ICmpInst& compare) {
  const llvm::BasicBlock* block = compare.getParent();
  const llvm::Loop* loop = loops_.getLoopFor(block);
  const auto* exit = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
  if (!is_reducible_ || loop == nullptr || loop->getLoopLatch() == nullptr ||
      loop->getLoopPredecessor() == nullptr || exit == nullptr || exit->isUnconditional() ||
      exit->getCondition() != &compare || !dominators_.dominates(block, loop->getLoopLatch()) ||
      loop->contains(exit->getSuccessor(compare.isTrueWhenEqual() ? 0 : 1))) {
    return std::nullopt;
  }
  for (llvm::PHINode& phi : loop->getHeader()->phis()) {
    if (phi.getType() != compare.getOperand(0)->getType()) continue;
    for (unsigned side = 0; side < 2; ++side) {
      const auto lead = step_of(compare.getOperand(side), phi, *loop);
      const auto end = lead ? invariant(compare.getOperand(1 - side), *loop) : std::nullopt;
      const auto step = step_of(phi.getIncomingValueForBlock(loop->getLoopLatch()), phi, *loop);
      if (!lead || !end || !step || formulas_[*step].op != Op::constant) continue;
      const std::int64_t change = formulas_[*step].number;
      if (!compare.isEquality() && change > 0) continue;
      return has_reached(phi, change, formulas_.binary(Op::sub, *end, *lead), *loop);
    }
  }
  return std::nullopt;
}

std::optional<NodeId> Translator::has_reached(llvm::PHINode& phi, std::int64_t change, NodeId end,
                                              const llvm::Loop& loop) {
  if (change < -4096 || change > 4096 || !llvm::isPowerOf2_64(std::abs(change)))
    return std::nullopt;
  const NodeId start = node(phi.getIncomingValueForBlock(loop.getLoopPredecessor()));
  const NodeId distance = formulas_.cast(
      change > 0 ? formulas_.binary(Op::sub, end, start) : formulas_.binary(Op::sub, start, end),
      64, false);
  const NodeId size = formulas_.constant(64, std::abs(change));
  const NodeId is_met = formulas_.binary(Op::eq, formulas_.binary(Op::urem, distance, size),
                                         formulas_.constant(64, 0));
  const NodeId is_short =
      formulas_.binary(Op::ult, footprint_.loops[loop_indices_.at(&loop)].counter,
                       formulas_.binary(Op::udiv, distance, size));
  return formulas_.binary(Op::bit_and, is_met, formulas_.negation(is_short));
}

}  // namespace clyoke::compiler
