// Before: if (odd) { a; x = shuffle(all, p); b; } else { c; y = shuffle(all, q); d; }
// After:  for (at = 0;;) {
//           switch (at) { case 0: if (odd) { a; v = p; next = 1; } else { c; v = q; next = 2; }
//           break;
//                         case 1: x = r; b; goto done;   case 2: y = r; d; goto done; }
//           if (the partners that are still in this loop wait for the same) r = shuffle(all, v), at
//           = next;
//         }
//
// On a GPU, threads that name each other in their masks meet even from different calls. Lanes in
// lockstep run one arm after the other, so the arms take turns up to one call that they share.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/warp/divergence.h"
#include "compiler/helper/warp/steps.h"
#include "compiler/helper/warp/warp_calls.h"

namespace clyoke::compiler {
namespace {

using WarpCalls = std::vector<llvm::CallInst*>;
using BlockList = llvm::SetVector<llvm::BasicBlock*>;

/// The blocks that only `fork` leads to, by way of `start` and within one turn of its loop.
BlockList reached_through(llvm::BasicBlock* start, llvm::BasicBlock* fork,
                          const llvm::DominatorTree& dominators, const llvm::Loop* loop) {
  BlockList reached;
  const auto add = [&](llvm::BasicBlock* block) {
    if (dominators.properlyDominates(fork, block) && (loop == nullptr || loop->contains(block)))
      reached.insert(block);
  };
  add(start);
  for (std::size_t done = 0; done < reached.size();)
    llvm::for_each(llvm::successors(reached[done++]), add);
  return reached;
}

bool may_pair(const llvm::CallInst& one, const llvm::CallInst& other) {
  const llvm::Value* mask = one.getArgOperand(0);
  const llvm::Value* other_mask = other.getArgOperand(0);
  return warp_op_of(one) == warp_op_of(other) &&
         (mask == other_mask || !llvm::isa<llvm::Constant>(mask) ||
          !llvm::isa<llvm::Constant>(other_mask));
}

/// The calls in the two arms of the block's branch, if some of one might pair with the other's.
WarpCalls calls_to_pair(llvm::BasicBlock* fork, const llvm::DominatorTree& dominators,
                        const llvm::Loop* loop) {
  const llvm::Instruction* branch = fork->getTerminator();
  if (branch->getNumSuccessors() != 2) return {};
  const std::array reached{reached_through(branch->getSuccessor(0), fork, dominators, loop),
                           reached_through(branch->getSuccessor(1), fork, dominators, loop)};
  std::array<WarpCalls, 2> calls;
  for (std::size_t arm = 0; arm < 2; ++arm) {
    for (llvm::BasicBlock* block : reached[arm]) {
      if (reached[1 - arm].contains(block)) continue;
      for (llvm::Instruction& instruction : *block) {
        // Then the whole group takes the same arm.
        if (is_barrier(instruction)) return {};
        const std::optional<WarpOp> op = warp_op_of(instruction);
        if (!op || op == WarpOp::active || op == WarpOp::lockstep) continue;
        calls[arm].push_back(llvm::cast<llvm::CallInst>(&instruction));
      }
    }
  }
  const bool has_pair = llvm::any_of(calls[0], [&](const llvm::CallInst* one) {
    return llvm::any_of(calls[1],
                        [&](const llvm::CallInst* other) { return may_pair(*one, *other); });
  });
  if (!has_pair) return {};
  llvm::append_range(calls[0], calls[1]);
  return calls[0];
}

/// The loop in which the arms take turns. Its variables are in memory.
class Turns {
 public:
  /// `head` ends with a jump to the branch.
  explicit Turns(llvm::BasicBlock* head) : builder_(head->getTerminator()) {
    for (llvm::Value*& variable : arguments_) variable = declare();
    resume_ = declare();
    op_ = declare();
    result_ = declare();
    is_waiting_ = declare();
    header_ = head->splitBasicBlock(head->getTerminator());
    meeting_ = new_block();
    llvm::BasicBlock* branch = header_->getSingleSuccessor();
    header_->getTerminator()->eraseFromParent();
    llvm::BasicBlock* dispatch = new_block();
    builder_.SetInsertPoint(header_);
    builder_.CreateCondBr(builder_.CreateIsNotNull(read(is_waiting_)), meeting_, dispatch);
    builder_.SetInsertPoint(dispatch);
    dispatch_ = builder_.CreateSwitch(read(resume_), branch);
  }

  void suspend_at(llvm::CallInst& call) {
    const WarpOp op = warp_op_of(call).value();
    arities_[op] = call.arg_size();
    llvm::ConstantInt* number = builder_.getInt32(dispatch_->getNumCases() + 1);
    llvm::BasicBlock* before = call.getParent();
    dispatch_->addCase(number, before->splitBasicBlock(&call));
    before->getTerminator()->setSuccessor(0, meeting_);
    builder_.SetInsertPoint(before->getTerminator());
    for (auto [value, variable] : llvm::zip(call.args(), arguments_))
      builder_.CreateStore(value, variable);
    builder_.CreateStore(number, resume_);
    builder_.CreateStore(number_of(op), op_);
    builder_.SetInsertPoint(&call);
    replace_and_erase(call, read(result_));
  }

  void finish() {
    builder_.SetInsertPoint(meeting_);
    llvm::Value* all = builder_.getInt32(~0U);
    llvm::Value* mask = read(arguments_[0]);
    llvm::Value* op = read(op_);
    llvm::Value* alike = emit_warp_call(builder_, WarpOp::match, {all, mask});
    if (arities_.size() > 1) {
      alike = builder_.CreateAnd(alike, emit_warp_call(builder_, WarpOp::match, {all, op}));
    }
    llvm::Value* partners = emit_warp_call(builder_, WarpOp::ballot, {mask, builder_.getInt32(1)});
    llvm::Value* is_ready =
        builder_.CreateIsNull(builder_.CreateAnd(partners, builder_.CreateNot(alike)));
    // Where all wait for each other, a GPU's behaviour is undefined.
    llvm::Value* ready = emit_warp_call(builder_, WarpOp::ballot, {all, as_word(is_ready)});
    is_ready = builder_.CreateOr(is_ready, builder_.CreateIsNull(ready));
    builder_.CreateStore(as_word(builder_.CreateNot(is_ready)), is_waiting_);
    for (const auto& [each, arity] : arities_) {
      llvm::BasicBlock* making = new_block();
      llvm::BasicBlock* after = new_block();
      builder_.CreateCondBr(
          builder_.CreateAnd(is_ready, builder_.CreateICmpEQ(op, number_of(each))), making, after);
      builder_.SetInsertPoint(making);
      std::vector<llvm::Value*> values(arity);
      for (auto [value, variable] : llvm::zip(values, arguments_)) value = read(variable);
      llvm::CallInst* call = emit_warp_call(builder_, each, values);
      if (!call->getType()->isVoidTy()) builder_.CreateStore(call, result_);
      builder_.CreateBr(after);
      builder_.SetInsertPoint(after);
    }
    builder_.CreateBr(header_);
  }

 private:
  llvm::Value* declare() {
    llvm::Value* variable = emit_temporary(builder_, builder_.getInt32Ty());
    builder_.CreateStore(builder_.getInt32(0), variable);
    return variable;
  }
  llvm::Value* read(llvm::Value* variable) {
    return builder_.CreateLoad(builder_.getInt32Ty(), variable);
  }
  llvm::Value* as_word(llvm::Value* truth) {
    return builder_.CreateZExt(truth, builder_.getInt32Ty());
  }
  llvm::Value* number_of(WarpOp op) { return builder_.getInt32(static_cast<unsigned>(op)); }
  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(builder_.getContext(), "", header_->getParent());
  }

  llvm::IRBuilder<> builder_;
  std::array<llvm::Value*, 4> arguments_{};
  llvm::Value* resume_ = nullptr;
  llvm::Value* op_ = nullptr;
  llvm::Value* result_ = nullptr;
  llvm::Value* is_waiting_ = nullptr;
  llvm::BasicBlock* header_ = nullptr;
  llvm::BasicBlock* meeting_ = nullptr;
  llvm::SwitchInst* dispatch_ = nullptr;
  std::map<WarpOp, unsigned> arities_;
};

}  // namespace

void pair_across_branches(llvm::Function& kernel) {
  run_passes(kernel, "lower-switch");
  const auto divergent = divergent_blocks(kernel);
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  std::vector<std::pair<llvm::Instruction*, WarpCalls>> forks;
  llvm::DenseSet<const llvm::CallInst*> taken;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    const auto is_divergent = [&](const llvm::BasicBlock* it) { return divergent.contains(it); };
    if (llvm::none_of(llvm::successors(block), is_divergent)) continue;
    const WarpCalls calls = calls_to_pair(block, dominators, loops.getLoopFor(block));
    if (calls.empty() || taken.contains(calls.front())) continue;
    taken.insert(calls.begin(), calls.end());
    forks.emplace_back(block->getTerminator(), calls);
  }
  if (forks.empty()) return;

  // No value may stay in a register over a place where the loop comes in.
  for (const auto& [branch, calls] : forks) {
    branch->getParent()->splitBasicBlock(branch);
    for (llvm::CallInst* call : calls) call->getParent()->splitBasicBlock(call);
  }
  separate_addresses(kernel);
  run_passes(kernel, "reg2mem");
  for (const auto& [branch, calls] : forks) {
    Turns turns(branch->getParent()->getSinglePredecessor());
    for (llvm::CallInst* call : calls) turns.suspend_at(*call);
    turns.finish();
  }
  run_passes(kernel, "lower-switch,fix-irreducible,mem2reg,dce,loop-simplify");
}

}  // namespace clyoke::compiler
