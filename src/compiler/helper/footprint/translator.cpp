#include "compiler/helper/footprint/translator.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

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
    if (!loops_.isLoopHeader(block)) continue;
    footprint_.loops.back().ends_with_test = ends_with_test(*loops_.getLoopFor(block));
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
  const llvm::Loop* loop = loops_.getLoopFor(from);
  if (loop != nullptr && !loop->contains(to) &&
      footprint_.loops[loop_indices_.at(loop)].ends_with_test) {
    return guard;
  }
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

}  // namespace clyoke::compiler
