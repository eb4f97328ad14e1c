#include "compiler/helper/widen/wave.h"

#include <llvm/Analysis/ValueTracking.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/rewrite/check_marks.h"
#include "compiler/helper/warp/warp_calls.h"

namespace clyoke::compiler {
namespace {

/// The whole wave stops at a failed check, since nothing of that launch is used.
void emit_wave_check(Wave& wave, const llvm::CallInst& call) {
  WaveBuilder& builder = wave.builder;
  const Check check = *check_of(call);
  const WideValue inside = wave.value_of(check.is_inside);
  llvm::Value* is_sure =
      inside.first != nullptr ? builder.both(inside.holds, inside.first) : builder.getFalse();
  const auto test_lanes = [&] {
    llvm::Value* failed =
        builder.both(wave.mask, builder.CreateNot(wave.vector_of(check.is_inside)));
    const auto report = [&] {
      llvm::AllocaInst* offsets = builder.spill(wave.vector_of(check.offset));
      llvm::Value* offset = builder.load_lane(offsets, builder.lowest_of(builder.bits_of(failed)));
      emit_check(builder, {builder.getFalse(), check.number, offset});
    };
    builder.when(builder.any(failed), report, Odds::unlikely);
  };
  builder.when(builder.CreateNot(is_sure), test_lanes, Odds::unlikely);
}

/// Most lanes fail a swap that they all try, and a load shows that far more cheaply.
llvm::Value* emit_swap_if_equal(WaveBuilder& builder, llvm::AtomicCmpXchgInst* swap) {
  llvm::Value* expected = swap->getCompareOperand();
  llvm::Value* seen = builder.CreateLoad(expected->getType(), swap->getPointerOperand(), true);
  return builder.choose(
      builder.CreateICmpEQ(seen, expected),
      [&] { return builder.CreateExtractValue(builder.Insert(swap), 0); }, [&] { return seen; },
      Odds::even);
}

}  // namespace

WideValue Wave::value_of(llvm::Value* scalar) {
  if (llvm::isa<llvm::Instruction>(scalar) && !llvm::isa<llvm::AllocaInst>(scalar))
    return values_.lookup(scalar);
  return {nullptr, scalar, builder.getTrue()};
}

llvm::Value* Wave::with_stride(llvm::Value* first, std::int64_t stride) {
  llvm::Value* same = builder.splat(first);
  return stride == 0 ? same : builder.CreateAdd(same, builder.steps(first->getType(), stride));
}

llvm::Value* Wave::vector_of(llvm::Value* scalar) {
  const WideValue value = value_of(scalar);
  return value.vector != nullptr ? value.vector
                                 : with_stride(value.first, *shapes.of(scalar).stride);
}

llvm::Instruction* Wave::copy_for_first_lane(const llvm::Instruction& instruction) {
  llvm::Instruction* copy = instruction.clone();
  for (llvm::Use& operand : copy->operands()) operand.set(value_of(operand).first);
  // The first lane need not be active, and may then overflow.
  if (!shapes.of(&instruction).is_uniform()) copy->dropPoisonGeneratingFlags();
  return builder.Insert(copy);
}

llvm::Value* Wave::run_lane_by_lane(const llvm::Instruction& instruction) {
  llvm::SmallVector<llvm::AllocaInst*> spilled;
  for (llvm::Value* operand : instruction.operands()) {
    if (shapes.of(operand).is_uniform()) {
      spilled.push_back(nullptr);
    } else {
      const bool is_pointer = operand->getType()->isPointerTy();
      spilled.push_back(
          builder.spill(vector_of(is_pointer ? address_of(operand).offset : operand)));
    }
  }
  const bool is_swap = llvm::isa<llvm::AtomicCmpXchgInst>(instruction);
  llvm::Type* type = is_swap ? instruction.getOperand(1)->getType() : instruction.getType();
  llvm::AllocaInst* results = instruction.use_empty()
                                  ? nullptr
                                  : builder.spill(llvm::Constant::getNullValue(builder.wide(type)));

  builder.for_each_lane(mask, [&](llvm::Value* lane) {
    llvm::Instruction* copy = instruction.clone();
    for (auto [operand, lanes] : llvm::zip(copy->operands(), spilled)) {
      llvm::Value* own =
          lanes != nullptr ? builder.load_lane(lanes, lane) : value_of(operand).first;
      const bool is_offset = lanes != nullptr && operand->getType()->isPointerTy();
      operand.set(is_offset ? builder.address(address_of(operand).object, own) : own);
    }
    llvm::Value* result =
        is_swap ? emit_swap_if_equal(builder, llvm::cast<llvm::AtomicCmpXchgInst>(copy))
                : builder.Insert(copy);
    if (results != nullptr) builder.CreateStore(result, builder.lane_address(results, lane));
  });
  return results != nullptr ? builder.CreateLoad(builder.wide(type), results) : nullptr;
}

bool needs_no_lane(const Shapes& shapes, const llvm::BasicBlock& block) {
  constexpr std::size_t most_unguarded = 14;
  return block.size() <= most_unguarded && llvm::all_of(block, [&](const llvm::Instruction& it) {
           if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(it)) {
             return llvm::isa<llvm::BranchInst, llvm::PHINode>(it) ||
                    (llvm::isSafeToSpeculativelyExecute(&it) &&
                     it.getOpcode() != llvm::Instruction::FDiv);
           }
           auto& access = const_cast<llvm::Instruction&>(it);
           const auto [object, offset] = address_of(llvm::getLoadStorePointerOperand(&access));
           return !llvm::isa<llvm::AllocaInst>(object) &&
                  shapes.of(offset).stride ==
                      llvm::getLoadStoreType(&access)->getScalarSizeInBits() / 8;
         });
}

void emit_instruction(Wave& wave, const llvm::Instruction& instruction) {
  const Shape shape = wave.shapes.of(&instruction);
  if (llvm::isa<llvm::AllocaInst>(instruction)) return;
  const auto is_vector = [](const llvm::Value* value) { return value->getType()->isVectorTy(); };
  if (!shape.is_uniform() &&
      (is_vector(&instruction) || llvm::any_of(instruction.operands(), is_vector))) {
    throw Obstacle(instruction, "an operation on a whole vector");
  }
  WideValue result = shape.stride ? emit_first_lane(wave, instruction) : WideValue();
  if (shape.is_certain || llvm::isa<llvm::GetElementPtrInst>(instruction)) {
    // Its first lane says it all, or it is an address, which each access takes apart.
  } else if (check_of(instruction)) {
    emit_wave_check(wave, llvm::cast<llvm::CallInst>(instruction));
  } else if (is_warp_call(instruction)) {
    result.vector = emit_for_warp(wave, llvm::cast<llvm::CallInst>(instruction));
  } else if (instruction.isVolatile() || llvm::isa<llvm::AtomicCmpXchgInst>(instruction)) {
    result.vector = wave.run_lane_by_lane(instruction);
  } else if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    result.vector = emit_load(wave, *load);
  } else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    emit_store(wave, *store);
  } else if (const auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    result.vector = emit_atomic_update(wave, *atomic);
  } else {
    result.vector = emit_computation(wave, instruction, result);
  }
  wave.define(instruction, result);
}

}  // namespace clyoke::compiler
