#pragma once

#include <llvm/IR/Instructions.h>

#include "compiler/helper/widen/shapes.h"
#include "compiler/helper/widen/wave_builder.h"

// The parts of `widen`, which reads the scalar kernel and writes the code of a wave beside it.
namespace clyoke::compiler {

/// What stands for a scalar value in a wave. A lane that is not active may hold anything.
struct WideValue {
  /// Null if its stride is certain.
  llvm::Value* vector = nullptr;
  /// If it has a stride: the first lane, and whether the stride holds in this wave.
  llvm::Value* first = nullptr;
  llvm::Value* holds = nullptr;
};

class Wave {
 public:
  Wave(const Shapes& analysis, llvm::LLVMContext& context, WaveSize size)
      : shapes(analysis), builder(context, size) {}

  void define(const llvm::Value& scalar, const WideValue& value) { values_[&scalar] = value; }
  WideValue value_of(llvm::Value* scalar);
  llvm::Value* vector_of(llvm::Value* scalar);
  /// The vector that begins with `first`.
  llvm::Value* with_stride(llvm::Value* first, std::int64_t stride);
  /// Appends a copy of the instruction that takes the first lane of each operand.
  llvm::Instruction* copy_for_first_lane(const llvm::Instruction& instruction);
  /// Appends a loop that runs it for each active lane. Returns the results, if they are used.
  llvm::Value* run_lane_by_lane(const llvm::Instruction& instruction);

  const Shapes& shapes;
  WaveBuilder builder;
  /// The lanes that hold work-items.
  llvm::Value* entry_mask = nullptr;
  /// Those that run the current block. There is at least one, unless the block `needs_no_lane`.
  llvm::Value* mask = nullptr;

 private:
  llvm::DenseMap<const llvm::Value*, WideValue> values_;
};

/// `first` and `holds` of an instruction that has a stride.
WideValue emit_first_lane(Wave& wave, const llvm::Instruction& instruction);
/// The vector of an instruction that does not touch memory itself. `known` is from the above.
llvm::Value* emit_computation(Wave& wave, const llvm::Instruction& instruction,
                              const WideValue& known);
llvm::Value* emit_load(Wave& wave, const llvm::LoadInst& load);
void emit_store(Wave& wave, const llvm::StoreInst& store);
llvm::Value* emit_atomic_update(Wave& wave, const llvm::AtomicRMWInst& atomic);
/// A shuffle, a ballot or a sync, in a wave of `warp_size` lanes.
llvm::Value* emit_for_warp(Wave& wave, const llvm::CallInst& call);

/// Whether its code is short, and does no harm if no lane is active.
bool needs_no_lane(const Shapes& shapes, const llvm::BasicBlock& block);
/// All but a phi or a terminator.
void emit_instruction(Wave& wave, const llvm::Instruction& instruction);

}  // namespace clyoke::compiler
