// Before: shuffle_down(mask, v, d, 32);  add(mask, v)
// After:  shuffle(mask, v, lane + d < 32 ? lane + d : lane, 32);
//         lanes = ballot(mask, 1);  for (k = 0; k < 32; ++k) if (lanes has k) sum += shuffle(v, k);

#include <utility>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/warp/steps.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/marks.h"

namespace clyoke::compiler {
namespace {

bool has_instruction(WarpOp op, std::uint32_t compute_capability) {
  if (is_warp_reduction(op)) return compute_capability >= 80;
  if (op == WarpOp::match) return compute_capability >= 70;
  return compute_capability > 0 || op == WarpOp::ballot || op == WarpOp::sync;
}

llvm::Value* emit_read(llvm::IRBuilder<>& builder, llvm::CallInst& call, llvm::Value* lane) {
  return emit_warp_call(
      builder, WarpOp::shuffle,
      {call.getArgOperand(0), call.getArgOperand(1), lane, builder.getInt32(warp_size)});
}

llvm::Value* emit_members(llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  return emit_warp_call(builder, WarpOp::ballot, {call.getArgOperand(0), builder.getInt32(1)});
}

/// A thread reads its own value where the source would lie outside its part of the warp.
llvm::Value* source_lane(llvm::IRBuilder<>& builder, llvm::CallInst& call, WarpOp op) {
  llvm::Value* lane = builder.CreateTrunc(emit_query(builder, lane_query, 0), builder.getInt32Ty());
  llvm::Value* operand = builder.CreateAnd(call.getArgOperand(2), warp_size - 1);
  llvm::Value* within = builder.CreateAnd(
      builder.CreateSub(call.getArgOperand(3), builder.getInt32(1)), warp_size - 1);
  llvm::Value* first = builder.CreateAnd(lane, builder.CreateXor(within, warp_size - 1));
  if (op == WarpOp::shuffle) return builder.CreateOr(builder.CreateAnd(operand, within), first);
  if (op == WarpOp::shuffle_up) {
    llvm::Value* source = builder.CreateSub(lane, operand);
    return builder.CreateSelect(builder.CreateICmpSGE(source, first), source, lane);
  }
  llvm::Value* source = op == WarpOp::shuffle_down ? builder.CreateAdd(lane, operand)
                                                   : builder.CreateXor(lane, operand);
  llvm::Value* last = builder.CreateOr(first, within);
  return builder.CreateSelect(builder.CreateICmpULE(source, last), source, lane);
}

std::uint32_t identity_of(WarpOp op) {
  if (op == WarpOp::smin) return INT32_MAX;
  if (op == WarpOp::smax) return 1U << 31;
  return op == WarpOp::umin || op == WarpOp::bit_and ? ~0U : 0;
}

llvm::Value* emit_combined(llvm::IRBuilder<>& builder, WarpOp op, llvm::Value* left,
                           llvm::Value* right) {
  switch (op) {
    case WarpOp::add:
      return builder.CreateAdd(left, right);
    case WarpOp::smin:
      return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, left, right);
    case WarpOp::smax:
      return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, left, right);
    case WarpOp::umin:
      return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, left, right);
    case WarpOp::umax:
      return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, left, right);
    case WarpOp::bit_and:
      return builder.CreateAnd(left, right);
    case WarpOp::bit_xor:
      return builder.CreateXor(left, right);
    default:
      return builder.CreateOr(left, right);
  }
}

/// A reduction or a match, which looks at the value of each lane in turn.
llvm::Value* emit_fold(llvm::IRBuilder<>& builder, llvm::CallInst& call, WarpOp op) {
  llvm::Type* word = builder.getInt32Ty();
  llvm::Value* members = emit_members(builder, call);
  llvm::Value* result = emit_temporary(builder, word);
  llvm::Value* identity = builder.getInt32(identity_of(op));
  builder.CreateStore(identity, result);
  llvm::Value* one = builder.getInt32(1);
  emit_loop(builder, builder.getInt32(0), builder.getInt32(warp_size), one, [&](llvm::Value* lane) {
    llvm::Value* bit = builder.CreateShl(one, lane);
    llvm::Value* counts = builder.CreateIsNotNull(builder.CreateAnd(members, bit));
    llvm::Value* value = emit_read(builder, call, lane);
    if (op == WarpOp::match) {
      llvm::Value* is_equal = builder.CreateICmpEQ(std::exchange(value, bit), call.getOperand(1));
      counts = builder.CreateAnd(counts, is_equal);
    }
    value = builder.CreateSelect(counts, value, identity);
    builder.CreateStore(emit_combined(builder, op, builder.CreateLoad(word, result), value),
                        result);
  });
  return builder.CreateLoad(word, result);
}

llvm::Value* emit_expansion(llvm::CallInst& call, WarpOp op) {
  llvm::IRBuilder<> builder(&call);
  if (is_shuffle(op)) return emit_read(builder, call, source_lane(builder, call, op));
  if (op == WarpOp::active) return emit_members(builder, call);
  // Only those that come here take part.
  if (op == WarpOp::lockstep) return emit_warp_call(builder, WarpOp::sync, builder.getInt32(0));
  return emit_fold(builder, call, op);
}

}  // namespace

void expand_warp_calls(llvm::Function& kernel, std::uint32_t compute_capability) {
  bool has_changed = false;
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    const std::optional<WarpOp> op = warp_op_of(*call);
    if (!op || has_instruction(*op, compute_capability)) continue;
    replace_and_erase(*call, emit_expansion(*call, *op));
    has_changed = true;
  }
  if (has_changed) run_passes(kernel, "mem2reg,instsimplify");
}

}  // namespace clyoke::compiler
