#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

#include <cstdint>

#include "compiler/helper/widen/routines.h"

namespace clyoke::compiler {

struct WaveSize {
  /// A power of two, up to 64.
  unsigned lanes = 1;
  /// The floats in one of the processor's registers. A wave may fill several.
  unsigned register_lanes = 1;
};

enum class Odds : std::uint8_t { even, likely, unlikely };

/// Appends vector code to a function. A **mask** is a vector of truth values that says which lanes
/// are active.
class WaveBuilder : public llvm::IRBuilder<> {
 public:
  using Emit = llvm::function_ref<llvm::Value*()>;

  WaveBuilder(llvm::LLVMContext& context, WaveSize size)
      : IRBuilder(context), lanes(size.lanes), register_lanes(size.register_lanes) {}

  llvm::VectorType* wide(llvm::Type* scalar) const {
    return llvm::FixedVectorType::get(scalar, lanes);
  }
  llvm::Value* splat(llvm::Value* scalar) { return CreateVectorSplat(lanes, scalar); }
  /// 0, stride, 2 * stride, ...
  llvm::Constant* steps(llvm::Type* scalar, std::int64_t stride) const;
  /// Lane k of the result is the lane `source(k)` of the two vectors, set end to end.
  llvm::Value* permute(llvm::Value* first, llvm::Value* second,
                       llvm::function_ref<int(int)> source);
  llvm::Value* slice(llvm::Value* vector, unsigned first, unsigned count);
  /// Joins what `piece(first, count)` gives for each register of elements of that many bits.
  llvm::Value* in_registers(unsigned bits,
                            llvm::function_ref<llvm::Value*(unsigned, unsigned)> piece);

  /// `and`, of masks or of truth values.
  llvm::Value* both(llvm::Value* one, llvm::Value* other);
  /// An i64 with a bit for each lane.
  llvm::Value* bits_of(llvm::Value* mask);
  MaskPiece piece_of(llvm::Value* mask, unsigned first, unsigned count);
  llvm::Value* any(llvm::Value* mask);
  llvm::Value* all(llvm::Value* mask) { return CreateNot(any(CreateNot(mask))); }
  /// The number of the lowest bit that is set.
  llvm::Value* lowest_of(llvm::Value* bits);

  llvm::BasicBlock* new_block() const;
  /// `if` and `else`. Returns the value of the arm that ran, unless they give null.
  llvm::Value* choose(llvm::Value* condition, Emit then, Emit otherwise, Odds odds);
  void when(llvm::Value* condition, llvm::function_ref<void()> then, Odds odds = Odds::even);
  /// A loop over the active lanes in order. `body` gets the lane as an i64.
  void for_each_lane(llvm::Value* mask, llvm::function_ref<void(llvm::Value*)> body);

  /// A copy in memory, whose lanes can be indexed.
  llvm::AllocaInst* spill(llvm::Value* vector);
  llvm::Value* lane_address(llvm::AllocaInst* spilled, llvm::Value* lane);
  llvm::Value* load_lane(llvm::AllocaInst* spilled, llvm::Value* lane);
  /// In normal form.
  llvm::Value* address(llvm::Value* object, llvm::Value* offset);

  const unsigned lanes;
  const unsigned register_lanes;
};

bool is_all_true(const llvm::Value* condition);

}  // namespace clyoke::compiler
