// Before: if (x > 0) y = f(x); else y = 0;           for one work-item
// After:  m = mask & (x > 0);  y = 0;  if (any(m)) y = m ? f(x) : y;      for a wave
//
// Each edge notes in variables who takes it and with which values, and mem2reg makes phis of those.
// A branch that all lanes take alike stays a branch.

#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include <array>

#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/widen/marks.h"
#include "compiler/helper/widen/passes.h"
#include "compiler/helper/widen/wave.h"

namespace clyoke::compiler {
namespace {

constexpr std::array wide_parts{&WideValue::vector, &WideValue::first, &WideValue::holds};

Odds odds_of_edge(const llvm::BasicBlock& from, const llvm::BasicBlock* to) {
  const llvm::Instruction& branch = *from.getTerminator();
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  if (!llvm::extractBranchWeights(branch, first, second)) return Odds::even;
  return (first > second) == (branch.getSuccessor(0) == to) ? Odds::likely : Odds::unlikely;
}

class Linearizer {
 public:
  explicit Linearizer(Wave& wave)
      : wave_(wave), builder_(wave.builder), flow_(wave.shapes.flow()) {}

  /// The node, and all that it dominates.
  void emit(const FlowNode& node, llvm::Value* mask) {
    for (const FlowNode* child : node.children) declare(*child);
    if (node.loop != nullptr) {
      emit_whole_loop(node, mask);
    } else {
      emit_block(*node.block, mask);
    }
    for (const FlowNode* child : node.children) emit_if_reached(*child, mask);
  }

 private:
  llvm::AllocaInst* variable(llvm::Value* start) {
    llvm::AllocaInst* made = emit_temporary(builder_, start->getType());
    builder_.CreateStore(start, made);
    return made;
  }
  llvm::Value* read(llvm::Value* variable) {
    return builder_.CreateLoad(llvm::cast<llvm::AllocaInst>(variable)->getAllocatedType(),
                               variable);
  }

  /// Starts afresh the variables that the edges into a node assign.
  void declare(const FlowNode& node) {
    llvm::Type* truth = builder_.getInt1Ty();
    if (node.reach == Reach::some || (node.loop != nullptr && node.diverges)) {
      arrivals_[node.block] = variable(llvm::Constant::getNullValue(builder_.wide(truth)));
    } else if (node.reach == Reach::all_or_none) {
      arrivals_[node.block] = variable(builder_.getFalse());
    }
    for (const llvm::PHINode& phi : node.block->phis()) {
      const Shape shape = wave_.shapes.of(&phi);
      if (!shape.is_uniform() && !llvm::VectorType::isValidElementType(phi.getType())) {
        throw Obstacle(phi, "an operation on a whole vector");
      }
      const auto unset = [&](llvm::Type* type) { return variable(llvm::PoisonValue::get(type)); };
      phis_[&phi] = {shape.is_certain ? nullptr : unset(builder_.wide(phi.getType())),
                     shape.stride ? unset(phi.getType()) : nullptr,
                     shape.stride && !shape.is_certain ? unset(truth) : nullptr};
    }
  }

  void emit_if_reached(const FlowNode& node, llvm::Value* parents_mask) {
    if (node.reach == Reach::all) return emit(node, parents_mask);
    llvm::Value* arrived = read(arrivals_[node.block]);
    const llvm::BasicBlock* only_way = node.block->getSinglePredecessor();
    const Odds odds = only_way != nullptr ? odds_of_edge(*only_way, node.block) : Odds::even;
    if (node.reach == Reach::all_or_none) {
      return builder_.when(arrived, [&] { emit(node, parents_mask); }, odds);
    }
    // A short arm costs less than the test that would skip it.
    const llvm::BasicBlock* next = node.block->getSingleSuccessor();
    if (only_way != nullptr && next != nullptr && !flow_.loops().isLoopHeader(next) &&
        node.children.empty() && needs_no_lane(wave_.shapes, *node.block)) {
      return emit(node, arrived);
    }
    builder_.when(builder_.any(arrived), [&] { emit(node, arrived); }, odds);
  }

  void emit_whole_loop(const FlowNode& node, llvm::Value* mask) {
    llvm::BasicBlock* header = headers_[node.block] = builder_.new_block();
    builder_.CreateBr(header);
    builder_.SetInsertPoint(header);
    emit(flow_.node_of(node.block), node.diverges ? read(arrivals_[node.block]) : mask);
  }

  void emit_block(const llvm::BasicBlock& block, llvm::Value* mask) {
    wave_.mask = mask;
    for (const llvm::Instruction& instruction : block) {
      if (instruction.getDebugLoc()) builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
      if (llvm::isa<llvm::PHINode>(instruction)) {
        WideValue value{nullptr, nullptr, builder_.getTrue()};
        for (const auto part : wide_parts) {
          if (llvm::Value* kept = phis_[&instruction].*part) value.*part = read(kept);
        }
        wave_.define(instruction, value);
      } else if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
        emit_branch(*branch, mask);
      } else if (!instruction.isTerminator()) {
        emit_instruction(wave_, instruction);
      }
    }
  }

  void emit_branch(const llvm::BranchInst& branch, llvm::Value* mask) {
    const auto take = [&](unsigned successor, llvm::Value* lanes) {
      emit_edge(branch, *branch.getSuccessor(successor), lanes);
      return nullptr;
    };
    if (branch.isUnconditional()) {
      take(0, mask);
      return;
    }
    llvm::Value* condition = branch.getCondition();
    if (flow_.node_of(branch.getParent()).diverges) {
      llvm::Value* lanes = wave_.vector_of(condition);
      take(0, builder_.both(mask, lanes));
      take(1, builder_.both(mask, builder_.CreateNot(lanes)));
      return;
    }
    builder_.choose(
        wave_.value_of(condition).first, [&] { return take(0, mask); },
        [&] { return take(1, mask); }, odds_of_edge(*branch.getParent(), branch.getSuccessor(0)));
  }

  void emit_edge(const llvm::BranchInst& branch, const llvm::BasicBlock& to, llvm::Value* lanes) {
    for (const llvm::PHINode& phi : to.phis()) {
      llvm::Value* incoming = phi.getIncomingValueForBlock(branch.getParent());
      const WideValue& variables = phis_[&phi];
      WideValue value = wave_.value_of(incoming);
      if (variables.vector != nullptr) value.vector = wave_.vector_of(incoming);
      if (flow_.node_of(&to).is_join)
        value.vector = builder_.CreateSelect(lanes, value.vector, read(variables.vector));
      for (const auto part : wide_parts) {
        if (variables.*part != nullptr) builder_.CreateStore(value.*part, variables.*part);
      }
    }
    llvm::BasicBlock* repeated = headers_.lookup(&to);
    if (llvm::AllocaInst* arrived = arrivals_.lookup(&to)) {
      if (!arrived->getAllocatedType()->isVectorTy()) {
        lanes = builder_.getTrue();
      } else if (repeated == nullptr) {
        lanes = builder_.CreateOr(lanes, read(arrived));
      }
      builder_.CreateStore(lanes, arrived);
    }
    if (repeated == nullptr) return;
    builder_.CreateBr(repeated)->copyMetadata(branch, llvm::LLVMContext::MD_loop);
    builder_.SetInsertPoint(builder_.new_block());
  }

  Wave& wave_;
  WaveBuilder& builder_;
  const Flow& flow_;
  /// The lanes that have come to a block, or just whether they have.
  llvm::DenseMap<const llvm::BasicBlock*, llvm::AllocaInst*> arrivals_;
  llvm::DenseMap<const llvm::Value*, WideValue> phis_;
  /// Of the loops that have begun.
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*> headers_;
};

llvm::Value* emit_entry_mask(WaveBuilder& builder, llvm::Value* row_end) {
  const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(row_end);
  if (fixed != nullptr && fixed->getZExtValue() % builder.lanes == 0)
    return builder.splat(builder.getTrue());
  llvm::Value* left = builder.CreateSub(row_end, emit_query(builder, "get_local_id", 0));
  llvm::Value* most = builder.getInt64(builder.lanes);
  left = builder.CreateSelect(builder.CreateICmpULT(left, most), left, most);
  llvm::Type* word = builder.getInt32Ty();
  return builder.CreateICmpSLT(builder.steps(word, 1),
                               builder.splat(builder.CreateTrunc(left, word)));
}

}  // namespace

void widen(llvm::Function& kernel, WaveSize size, llvm::Value* row_end) {
  interleave_private_arrays(kernel, size.lanes);
  {
    const Shapes shapes(kernel, size.lanes);
    Wave wave(shapes, kernel.getContext(), size);
    const std::vector<llvm::AllocaInst*> arrays = all_of_kind<llvm::AllocaInst>(kernel);
    auto* entry =
        llvm::BasicBlock::Create(kernel.getContext(), "", &kernel, &kernel.getEntryBlock());
    for (llvm::AllocaInst* array : arrays) array->moveBefore(*entry, entry->end());
    wave.builder.SetInsertPoint(entry);
    wave.entry_mask = emit_entry_mask(wave.builder, row_end);
    Linearizer(wave).emit(shapes.flow().entry(), wave.entry_mask);
    wave.builder.CreateRetVoid();
  }
  llvm::removeUnreachableBlocks(kernel);
  run_passes(kernel, "mem2reg,instsimplify,simplifycfg,early-cse,adce,simplifycfg");
}

}  // namespace clyoke::compiler
