#include "compiler/helper/footprint/translator.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace clyoke::compiler {
namespace {

/// The host evaluates formulas by recursion.
constexpr unsigned deepest_formula = 100;

}  // namespace

unsigned integer_lanes(const llvm::Type* type) {
  if (!type->isIntOrIntVectorTy() || type->getScalarSizeInBits() > 64) return 0;
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (vector == nullptr) return 1;
  return vector->getNumElements() <= 4 ? vector->getNumElements() : 0;
}

Translator::Translator(llvm::Function& kernel, std::span<const AccessSite> sites,
                       Footprint& footprint)
    : sites_(sites),
      footprint_(footprint),
      formulas_(footprint),
      dominators_(kernel),
      loops_(dominators_) {
  for (std::size_t i = 0; i < sites.size(); ++i) site_indices_[sites[i].instruction] = i;
  llvm::ReversePostOrderTraversal<llvm::Function*> order(&kernel);
  is_reducible_ = !llvm::containsIrreducibleCFG<llvm::BasicBlock*>(order, loops_);
  for (llvm::BasicBlock* block : order) {
    enter(block);
    for (llvm::Instruction& instruction : *block) visit(instruction);
  }
  close_loops();
}

std::optional<GuardId> Translator::guard_of(const llvm::BasicBlock* block) const {
  const auto found = guards_.find(block);
  return found != guards_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::uint32_t> Translator::loop_of(const llvm::BasicBlock* block) const {
  const llvm::Loop* loop = loops_.getLoopFor(block);
  return loop != nullptr ? std::optional(loop_indices_.at(loop)) : std::nullopt;
}

NodeId Translator::node(llvm::Value* value, unsigned lane) {
  if (!value->getType()->isVectorTy()) lane = 0;
  if (const auto found = nodes_.find({value, lane}); found != nodes_.end()) return found->second;
  const unsigned bits = std::min(value->getType()->getScalarSizeInBits(), 64U);
  if (auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
    const auto* integer = llvm::dyn_cast_or_null<llvm::ConstantInt>(
        value->getType()->isVectorTy() ? constant->getAggregateElement(lane) : constant);
    // Two undefined values need not be equal.
    if (integer == nullptr || integer->getBitWidth() > 64) return formulas_.unknown(bits);
    return formulas_.constant(bits, integer->getSExtValue());
  }
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(value)) {
    return formulas_.leaf(Op::argument, bits,
                          (std::int64_t{argument->getArgNo()} << 32) + lane * bits / 8);
  }
  return nodes_[{value, lane}] = formulas_.unknown(bits);
}

void Translator::record_use(NodeId value, GuardId guard, const llvm::Instruction& user) {
  if (formulas_.follows_launch(value)) footprint_.uses.push_back({value, guard, place_of(user)});
}

void Translator::record_use(llvm::Value* value, GuardId guard, const llvm::Instruction& user) {
  for (unsigned lane = 0; lane < integer_lanes(value->getType()); ++lane) {
    record_use(node(value, lane), guard, user);
  }
}

void Translator::visit(llvm::Instruction& instruction) {
  // An offset is recorded with its access.
  if (llvm::isa<llvm::GetElementPtrInst, llvm::AssumeInst>(instruction)) return;
  const unsigned lanes = integer_lanes(instruction.getType());
  bool has_formulas = lanes > 0;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const std::optional<NodeId> found = formula(instruction, lane);
    const bool is_usable = found && formulas_.depth(*found) <= deepest_formula;
    if (is_usable) nodes_[{&instruction, lane}] = *found;
    has_formulas = has_formulas && is_usable;
  }
  if (has_formulas) return;
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    for (unsigned lane = 0; lane < lanes; ++lane) carried_.push_back({phi, lane});
    return;
  }
  for (llvm::Value* operand : instruction.operands()) {
    record_use(operand, guards_.at(instruction.getParent()), instruction);
  }
}

GuardId Translator::along_edge(GuardId guard, const llvm::BasicBlock* from,
                               const llvm::BasicBlock* to) {
  const llvm::Instruction* exit = from->getTerminator();
  if (llvm::count(llvm::successors(from), to) != 1) return guard;
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(exit)) {
    if (branch->isUnconditional()) return guard;
    return formulas_.guard(guard, node(branch->getCondition()), branch->getSuccessor(0) == to);
  }
  const auto* cases = llvm::dyn_cast<llvm::SwitchInst>(exit);
  if (cases == nullptr || integer_lanes(cases->getCondition()->getType()) == 0) return guard;
  const NodeId tested = node(cases->getCondition());
  for (const auto& each : cases->cases()) {
    const bool is_taken = each.getCaseSuccessor() == to;
    if (!is_taken && (cases->getDefaultDest() != to || cases->getNumCases() > 8)) continue;
    const NodeId label =
        formulas_.constant(formulas_[tested].bits, each.getCaseValue()->getSExtValue());
    guard = formulas_.guard(guard, formulas_.binary(Op::eq, tested, label), is_taken);
  }
  return guard;
}

GuardId Translator::edge_guard(const llvm::BasicBlock* from, const llvm::BasicBlock* to) {
  return along_edge(guards_.at(from), from, to);
}

void Translator::enter(llvm::BasicBlock* block) {
  const llvm::DomTreeNode* dominator = dominators_.getNode(block)->getIDom();
  GuardId guard = dominator != nullptr ? guards_.at(dominator->getBlock()) : always;
  const llvm::Loop* loop = loops_.isLoopHeader(block) ? loops_.getLoopFor(block) : nullptr;
  const llvm::BasicBlock* before =
      loop != nullptr ? loop->getLoopPredecessor() : block->getSinglePredecessor();
  if (before != nullptr) guard = along_edge(guard, before, block);
  guards_[block] = guard;
  if (loop == nullptr) return;
  const auto index = static_cast<std::uint32_t>(footprint_.loops.size());
  loop_indices_[loop] = index;
  Loop made{.entry = guard, .repeat = guard, .counter = formulas_.leaf(Op::iteration, 64, index)};
  if (loop->getParentLoop() != nullptr) made.parent = loop_indices_.at(loop->getParentLoop());
  footprint_.loops.push_back(made);
}

void Translator::close_loops() {
  for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) {
    if (const llvm::BasicBlock* latch = loop->getLoopLatch()) {
      footprint_.loops[loop_indices_.at(loop)].repeat = edge_guard(latch, loop->getHeader());
    }
  }
  for (const auto& [phi, lane, start] : carried_) {
    for (const llvm::BasicBlock* from : phi->blocks()) {
      if (!guard_of(from)) continue;
      llvm::Value* incoming = phi->getIncomingValueForBlock(from);
      NodeId value = node(incoming, lane);
      if (start) value = formulas_.binary(Op::sub, value, *start);
      const auto* source = llvm::dyn_cast<llvm::Instruction>(incoming);
      record_use(value, edge_guard(from, phi->getParent()),
                 source != nullptr ? *source : *from->getTerminator());
    }
  }
}

NodeId Translator::merge(llvm::PHINode& phi, unsigned lane) {
  const llvm::BasicBlock* fork = dominators_.getNode(phi.getParent())->getIDom()->getBlock();
  std::vector<NodeId> operands;
  std::vector<GuardId> guards;
  for (const llvm::BasicBlock* from : phi.blocks()) {
    if (!guard_of(from)) continue;
    std::vector<const llvm::BasicBlock*> path;
    for (const auto* at = dominators_.getNode(from); at->getBlock() != fork; at = at->getIDom()) {
      path.push_back(at->getBlock());
    }
    GuardId guard = always;
    for (const llvm::BasicBlock* block : llvm::reverse(path)) {
      if (const auto* before = block->getSinglePredecessor())
        guard = along_edge(guard, before, block);
    }
    guards.push_back(along_edge(guard, from, phi.getParent()));
    operands.push_back(node(phi.getIncomingValueForBlock(from), lane));
  }
  return operands.size() == 1 ? operands.front() : formulas_.choice(operands, guards);
}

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

}  // namespace clyoke::compiler
