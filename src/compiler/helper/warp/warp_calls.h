#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>

// What the threads of a CUDA warp do together. A warp is 32 consecutive linear ids of a group, and
// a lane is a thread's place in it. In normal form each operation is a call of a built-in function
// of clyoke's own, such as `clyoke_warp_ballot`, on uints. Its first argument has a bit for each
// lane that takes part.
namespace clyoke::compiler {

inline constexpr unsigned warp_size = 32;

enum class WarpOp : std::uint8_t {
  // (mask, value, lane or distance, width), as in CUDA.
  shuffle,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  // (mask, value)
  /// The lanes whose value is not 0.
  ballot,
  /// The lanes whose value is this lane's.
  match,
  add,
  smin,
  smax,
  umin,
  umax,
  bit_and,
  bit_or,
  bit_xor,
  // (mask)
  /// The lanes that make this call together.
  active,
  sync,
  /// The source counts on the lanes that come here to do so together, without saying so.
  lockstep,
};

constexpr bool is_shuffle(WarpOp op) {
  return op <= WarpOp::shuffle_xor;
}

constexpr bool is_warp_reduction(WarpOp op) {
  return op >= WarpOp::add && op <= WarpOp::bit_xor;
}

std::optional<WarpOp> warp_op_of(const llvm::Instruction& instruction);
bool is_warp_call(const llvm::Instruction& instruction);
bool uses_warp(const llvm::Function& kernel);

llvm::CallInst* emit_warp_call(llvm::IRBuilder<>& builder, WarpOp op,
                               llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace clyoke::compiler
