// Before: r = shuffle(mask, v, lane);  b = ballot(mask, v)          in a wave that is one warp
// After:  r = permute(v, lane);  b = mask & bits(v != 0)
//
// Its lanes are in lockstep, so `sync` has nothing left to do.

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/routines.h"
#include "compiler/helper/widen/wave.h"

namespace clyoke::compiler {
namespace {

/// Each register of the result picks from every register of the data.
llvm::Value* emit_shuffle(WaveBuilder& builder, llvm::Value* data, llvm::Value* sources) {
  return builder.in_registers(32, [&](unsigned first, unsigned count) {
    llvm::Value* own = builder.slice(sources, first, count);
    llvm::Value* result = call_permute(builder, builder.slice(data, 0, count), own);
    for (unsigned from = count; from < warp_size; from += count) {
      llvm::Value* picked = call_permute(builder, builder.slice(data, from, count), own);
      llvm::Value* is_later =
          builder.CreateICmpSGE(own, llvm::ConstantInt::get(own->getType(), from));
      result = builder.CreateSelect(is_later, picked, result);
    }
    return result;
  });
}

}  // namespace

llvm::Value* emit_for_warp(Wave& wave, const llvm::CallInst& call) {
  WaveBuilder& builder = wave.builder;
  const WarpOp op = warp_op_of(call).value();
  if (op == WarpOp::sync) return nullptr;
  llvm::Value* values = wave.vector_of(call.getArgOperand(1));
  // A lane that is not active may hold anything, and results should repeat.
  values = builder.CreateSelect(wave.mask, values, llvm::Constant::getNullValue(values->getType()));
  if (op == WarpOp::shuffle) {
    return emit_shuffle(builder, values, wave.vector_of(call.getArgOperand(2)));
  }
  llvm::Value* votes =
      builder.CreateTrunc(builder.bits_of(builder.CreateIsNotNull(values)), call.getType());
  return builder.CreateAnd(builder.splat(votes), wave.vector_of(call.getArgOperand(0)));
}

}  // namespace clyoke::compiler
