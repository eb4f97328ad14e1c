// Before: r = shuffle(mask, v, lane, 32)
// After:  slots[id] = v;  barrier();  r = slots[id / 32 * 32 + lane];  barrier();

#include <llvm/IR/Module.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/warp/divergence.h"
#include "compiler/helper/warp/steps.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/marks.h"

namespace clyoke::compiler {
namespace {

/// CUDA's limit.
constexpr unsigned most_block_threads = 1024;

/// A word of local memory for each thread.
class Slots {
 public:
  explicit Slots(llvm::Function& kernel) : builder_(start_of(kernel)) {
    auto* type = llvm::ArrayType::get(builder_.getInt32Ty(), most_block_threads);
    memory_ = new llvm::GlobalVariable(
        *kernel.getParent(), type, false, llvm::GlobalValue::InternalLinkage,
        llvm::UndefValue::get(type), "warp", nullptr, {}, local_space);
    memory_->setAlignment(llvm::Align(4));
    id_ = builder_.CreateTrunc(emit_local_linear_id(builder_), builder_.getInt32Ty());
    threads_ = builder_.CreateTrunc(emit_group_size(builder_), builder_.getInt32Ty());
  }

  llvm::Value* lane(llvm::CallInst& query) {
    builder_.SetInsertPoint(&query);
    return builder_.CreateZExt(builder_.CreateAnd(id_, warp_size - 1), query.getType());
  }

  llvm::Value* exchange(llvm::CallInst& call, WarpOp op) {
    builder_.SetInsertPoint(&call);
    llvm::Value* result = nullptr;
    if (op != WarpOp::sync) {
      builder_.CreateStore(call.getArgOperand(1), address(id_));
      emit_fence(builder_, "barrier");
      result = op == WarpOp::shuffle ? read(call.getArgOperand(2))
                                     : builder_.CreateAnd(read_ballot(), call.getArgOperand(0));
    }
    emit_fence(builder_, "barrier");
    return result;
  }

 private:
  llvm::Value* address(llvm::Value* id) {
    llvm::Value* index =
        builder_.CreateZExt(builder_.CreateAnd(id, most_block_threads - 1), builder_.getInt64Ty());
    return builder_.CreatePtrAdd(memory_, builder_.CreateNSWMul(index, builder_.getInt64(4)));
  }

  /// 0 for a lane beyond the end of the group.
  llvm::Value* read(llvm::Value* lane) {
    llvm::Value* id = builder_.CreateOr(builder_.CreateAnd(id_, ~(warp_size - 1)), lane);
    llvm::Value* value = builder_.CreateLoad(builder_.getInt32Ty(), address(id));
    return builder_.CreateSelect(builder_.CreateICmpULT(id, threads_), value, builder_.getInt32(0));
  }

  llvm::Value* read_ballot() {
    llvm::Value* ballot = builder_.getInt32(0);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      llvm::Value* vote = builder_.CreateIsNotNull(read(builder_.getInt32(lane)));
      ballot = builder_.CreateOr(
          builder_.CreateSelect(vote, builder_.getInt32(1U << lane), builder_.getInt32(0)), ballot);
    }
    return ballot;
  }

  llvm::IRBuilder<> builder_;
  llvm::GlobalVariable* memory_ = nullptr;
  llvm::Value* id_ = nullptr;
  llvm::Value* threads_ = nullptr;
};

}  // namespace

void exchange_in_local_memory(llvm::Function& kernel) {
  Slots slots(kernel);
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (is_call_of(*call, lane_query)) replace_and_erase(*call, slots.lane(*call));
  }
  const auto divergent = divergent_blocks(kernel);
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    const std::optional<WarpOp> op = warp_op_of(*call);
    if (!op) continue;
    if (divergent.contains(call->getParent())) {
      throw Obstacle(*call,
                     "the threads of a warp work together where only part of the block may be "
                     "running, which takes an NVIDIA GPU or a CPU");
    }
    replace_and_erase(*call, slots.exchange(*call, *op));
  }
}

}  // namespace clyoke::compiler
