// Before: A; barrier(); B                           for one wave
// After:  for each wave: A;  for each wave: B       for all the waves of a group
//
// A **region** is what a wave can run from its start, or from a barrier, until it meets a barrier
// or returns. Each wave notes the region that it waits for, and the earliest of those runs next. So
// barriers may stand in any branches and loops, and a wave that has returned holds up nobody.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <optional>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/widen/context.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

constexpr std::uint32_t no_region = UINT32_MAX;

std::uint64_t known_number(const llvm::Value* value) {
  return llvm::cast<llvm::ConstantInt>(value)->getZExtValue();
}

class WaveLoops {
 public:
  WaveLoops(llvm::Function& form, const ItemRange& items, unsigned lanes, bool is_rolled)
      : form_(form),
        items_(items),
        lanes_(lanes),
        is_rolled_(is_rolled),
        builder_(form.getContext()) {}

  void run() {
    llvm::BasicBlock& entry = form_.getEntryBlock();
    starts_.push_back(entry.splitBasicBlock(entry.getFirstNonPHI()));
    for (llvm::AllocaInst* array : all_of_kind<llvm::AllocaInst>(form_))
      array->moveBefore(entry.getTerminator());
    cut_at_barriers();
    if (starts_.size() > 1)
      context_.emplace(form_, llvm::ArrayRef(starts_).drop_front(), wave_count());

    entry.getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(&entry);
    if (context_) {
      waiting_ = builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt32Ty(), wave_count()));
      earliest_ = builder_.CreateAlloca(builder_.getInt32Ty());
    }
    llvm::BasicBlock* dispatch = block();
    llvm::BasicBlock* end = block();
    llvm::ReturnInst::Create(form_.getContext(), end);
    emit_region(0, context_ ? dispatch : end);
    builder_.SetInsertPoint(dispatch);
    llvm::SwitchInst* choice =
        builder_.CreateSwitch(context_ ? load(earliest_) : builder_.getInt32(0), end);
    for (std::uint32_t region = 1; region < starts_.size(); ++region) {
      builder_.SetInsertPoint(block());
      choice->addCase(builder_.getInt32(region), builder_.GetInsertBlock());
      emit_region(region, dispatch);
    }
    llvm::removeUnreachableBlocks(form_);
  }

 private:
  llvm::BasicBlock* block() { return llvm::BasicBlock::Create(form_.getContext(), "", &form_); }
  llvm::Value* load(llvm::Value* number) {
    return builder_.CreateLoad(builder_.getInt32Ty(), number);
  }
  std::uint64_t waves_in_row() const {
    return llvm::divideCeil(known_number(items_.end[0]), lanes_);
  }
  std::uint64_t wave_count() const {
    return waves_in_row() * known_number(items_.end[1]) * known_number(items_.end[2]);
  }

  void cut_at_barriers() {
    std::vector<llvm::Instruction*> barriers;
    for (llvm::BasicBlock* it : llvm::ReversePostOrderTraversal(&form_)) {
      for (llvm::Instruction& instruction : *it) {
        if (is_barrier(instruction)) barriers.push_back(&instruction);
      }
    }
    for (llvm::Instruction* barrier : barriers) {
      if (wave_count() > 1) starts_.push_back(barrier->getParent()->splitBasicBlock(barrier));
      barrier->eraseFromParent();
    }
  }

  /// Leaves the builder in the body. `next` is where to go when it is done, and becomes where to
  /// go for the next turn.
  llvm::Value* open_loop(unsigned dimension, llvm::BasicBlock*& next) {
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    llvm::BasicBlock* header = block();
    llvm::BasicBlock* body = block();
    builder_.CreateBr(header);
    builder_.SetInsertPoint(header);
    llvm::PHINode* id = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    builder_.CreateCondBr(builder_.CreateICmpSLT(id, items_.end[dimension]), body, next);
    builder_.SetInsertPoint(next = block());
    id->addIncoming(items_.begin[dimension], before);
    id->addIncoming(builder_.CreateNSWAdd(id, builder_.getInt64(dimension == 0 ? lanes_ : 1)),
                    next);
    llvm::BranchInst* repeat = builder_.CreateBr(header);
    if (is_rolled_) keep_rolled(*repeat);
    builder_.SetInsertPoint(body);
    return id;
  }

  void emit_region(std::uint32_t region, llvm::BasicBlock* next) {
    if (context_) builder_.CreateStore(builder_.getInt32(no_region), earliest_);
    for (const unsigned dimension : {2U, 1U, 0U}) ids_[dimension] = open_loop(dimension, next);
    if (context_) {
      wave_ = builder_.CreateNSWAdd(builder_.CreateNSWMul(ids_[2], items_.end[1]), ids_[1]);
      wave_ = builder_.CreateNSWAdd(builder_.CreateNSWMul(wave_, builder_.getInt64(waves_in_row())),
                                    builder_.CreateUDiv(ids_[0], builder_.getInt64(lanes_)));
    }
    if (region > 0) {
      llvm::Value* awaited = load(own_state());
      llvm::BasicBlock* resumes = block();
      llvm::BasicBlock* waits = block();
      builder_.CreateCondBr(builder_.CreateICmpEQ(awaited, builder_.getInt32(region)), resumes,
                            waits);
      builder_.SetInsertPoint(waits);
      wait_for(awaited, next);
      builder_.SetInsertPoint(resumes);
      context_->restore(builder_, starts_[region], wave_);
    }
    copy_region(starts_[region], next);
  }

  llvm::Value* own_state() {
    return builder_.CreatePtrAdd(waiting_,
                                 builder_.CreateNSWMul(wave_, builder_.getInt64(sizeof no_region)));
  }

  void wait_for(llvm::Value* region, llvm::BasicBlock* next) {
    if (context_) {
      builder_.CreateStore(region, own_state());
      llvm::Value* earliest = load(earliest_);
      builder_.CreateStore(
          builder_.CreateSelect(builder_.CreateICmpULT(region, earliest), region, earliest),
          earliest_);
    }
    builder_.CreateBr(next);
  }

  void copy_region(llvm::BasicBlock* start, llvm::BasicBlock* next) {
    llvm::SetVector<llvm::BasicBlock*> region;
    region.insert(start);
    for (std::size_t index = 0; index < region.size(); ++index) {
      for (llvm::BasicBlock* successor : llvm::successors(region[index])) {
        if (!llvm::is_contained(starts_, successor)) region.insert(successor);
      }
    }
    llvm::ValueToValueMapTy map;
    llvm::SmallVector<llvm::BasicBlock*> copies;
    for (llvm::BasicBlock* it : region)
      map[it] = copies.emplace_back(llvm::CloneBasicBlock(it, map, "", &form_));
    llvm::remapInstructionsInBlocks(copies, map);
    builder_.CreateBr(copies.front());

    for (auto [original, copy] : llvm::zip(region, copies)) {
      answer_queries(*copy);
      const auto resume = llvm::find(starts_, original->getSingleSuccessor());
      if (resume == starts_.end() && !llvm::succ_empty(copy)) continue;
      copy->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(copy);
      if (resume == starts_.end()) {
        wait_for(builder_.getInt32(no_region), next);
      } else {
        context_->save(builder_, region.getArrayRef(), *resume, wave_);
        wait_for(builder_.getInt32(static_cast<std::uint32_t>(resume - starts_.begin())), next);
      }
    }
  }

  void answer_queries(llvm::BasicBlock& copy) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(copy)) {
      if (is_call_of(instruction, "get_local_id")) {
        replace_and_erase(instruction, ids_.at(known_number(instruction.getOperand(0))));
      } else if (is_call_of(instruction, WaveContext::wave_query)) {
        replace_and_erase(instruction, wave_);
      }
    }
  }

  llvm::Function& form_;
  const ItemRange& items_;
  unsigned lanes_;
  bool is_rolled_;
  llvm::IRBuilder<> builder_;
  /// Of the regions, in the order of the source.
  std::vector<llvm::BasicBlock*> starts_;
  /// These three exist if there is a barrier.
  std::optional<WaveContext> context_;
  llvm::AllocaInst* waiting_ = nullptr;
  llvm::AllocaInst* earliest_ = nullptr;
  /// In the loops that are being written.
  std::array<llvm::Value*, 3> ids_{};
  llvm::Value* wave_ = nullptr;
};

}  // namespace

void loop_over_waves(llvm::Function& form, const ItemRange& items, unsigned lanes, bool is_rolled) {
  WaveLoops(form, items, lanes, is_rolled).run();
  run_passes(form, "mem2reg,instsimplify,simplifycfg,early-cse,adce");
}

}  // namespace clyoke::compiler
