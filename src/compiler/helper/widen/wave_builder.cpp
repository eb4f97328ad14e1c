#include "compiler/helper/widen/wave_builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include <algorithm>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/widen/routines.h"

namespace clyoke::compiler {

bool is_all_true(const llvm::Value* condition) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(condition);
  return constant != nullptr && constant->isAllOnesValue();
}

llvm::Constant* WaveBuilder::steps(llvm::Type* scalar, std::int64_t stride) const {
  llvm::SmallVector<llvm::Constant*> values;
  for (std::int64_t lane = 0; lane < lanes; ++lane) {
    values.push_back(llvm::ConstantInt::getSigned(scalar, lane * stride));
  }
  return llvm::ConstantVector::get(values);
}

llvm::Value* WaveBuilder::permute(llvm::Value* first, llvm::Value* second,
                                  llvm::function_ref<int(int)> source) {
  llvm::SmallVector<int> sources;
  for (unsigned lane = 0; lane < lanes; ++lane) sources.push_back(source(static_cast<int>(lane)));
  return CreateShuffleVector(first, second, sources);
}

llvm::Value* WaveBuilder::slice(llvm::Value* vector, unsigned first, unsigned count) {
  if (count == llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements())
    return vector;
  return CreateShuffleVector(vector, llvm::createSequentialMask(first, count, 0));
}

llvm::Value* WaveBuilder::in_registers(unsigned bits,
                                       llvm::function_ref<llvm::Value*(unsigned, unsigned)> piece) {
  const unsigned count = std::min(lanes, register_lanes * 32 / std::max(bits, 32U));
  llvm::SmallVector<llvm::Value*> pieces;
  for (unsigned first = 0; first < lanes; first += count) pieces.push_back(piece(first, count));
  if (pieces.size() == 1 || pieces.front()->getType()->isVoidTy()) return pieces.front();
  return llvm::concatenateVectors(*this, pieces);
}

llvm::Value* WaveBuilder::both(llvm::Value* one, llvm::Value* other) {
  if (is_all_true(one) || one == other) return other;
  return is_all_true(other) ? one : CreateAnd(one, other);
}

llvm::Value* WaveBuilder::bits_of(llvm::Value* mask) {
  if (is_all_true(mask)) return getInt64(llvm::maskTrailingOnes<std::uint64_t>(lanes));
  const unsigned count = std::min(lanes, register_lanes);
  llvm::Value* bits = getInt64(0);
  for (unsigned first = 0; first < lanes; first += count) {
    llvm::Value* piece = CreateZExt(call_mask_bits(*this, slice(mask, first, count)), getInt64Ty());
    bits = CreateOr(CreateShl(piece, first), bits);
  }
  return bits;
}

MaskPiece WaveBuilder::piece_of(llvm::Value* mask, unsigned first, unsigned count) {
  // A processor makes the bits of a whole register at once, and then shifts them.
  const unsigned whole = std::min(lanes, register_lanes);
  llvm::Value* bits = is_all_true(mask)
                          ? getInt32(UINT32_MAX)
                          : call_mask_bits(*this, slice(mask, first - first % whole, whole));
  bits = CreateAnd(CreateLShr(bits, first % whole), llvm::maskTrailingOnes<std::uint32_t>(count));
  return {slice(mask, first, count), bits};
}

llvm::Value* WaveBuilder::any(llvm::Value* mask) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(mask)) {
    return getInt1(!constant->isNullValue());
  }
  for (unsigned half = lanes / 2; half >= register_lanes; half /= 2) {
    llvm::Value* low = slice(mask, 0, half);
    mask = CreateOr(low, slice(mask, half, half));
  }
  return CreateIsNotNull(call_mask_bits(*this, mask));
}

llvm::Value* WaveBuilder::lowest_of(llvm::Value* bits) {
  return call_lowest_bit(*this, bits);
}

llvm::BasicBlock* WaveBuilder::new_block() const {
  return llvm::BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
}

llvm::Value* WaveBuilder::choose(llvm::Value* condition, Emit then, Emit otherwise, Odds odds) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    return known->isOne() ? then() : otherwise();
  }
  llvm::MDBuilder metadata(getContext());
  llvm::MDNode* weights = nullptr;
  if (odds == Odds::likely) weights = metadata.createLikelyBranchWeights();
  if (odds == Odds::unlikely) weights = metadata.createUnlikelyBranchWeights();
  llvm::BasicBlock* first = new_block();
  llvm::BasicBlock* second = new_block();
  llvm::BasicBlock* after = new_block();
  CreateCondBr(condition, first, second, weights);
  const auto arm = [&](llvm::BasicBlock*& block, Emit body) {
    SetInsertPoint(block);
    llvm::Value* result = body();
    block = GetInsertBlock();
    CreateBr(after);
    return result;
  };
  llvm::Value* first_result = arm(first, then);
  llvm::Value* second_result = arm(second, otherwise);
  SetInsertPoint(after);
  if (first_result == nullptr || first_result->getType()->isVoidTy()) return nullptr;
  llvm::PHINode* result = CreatePHI(first_result->getType(), 2);
  result->addIncoming(first_result, first);
  result->addIncoming(second_result, second);
  return result;
}

void WaveBuilder::when(llvm::Value* condition, llvm::function_ref<void()> then, Odds odds) {
  choose(
      condition,
      [&] {
        then();
        return nullptr;
      },
      [] { return nullptr; }, odds);
}

void WaveBuilder::for_each_lane(llvm::Value* mask, llvm::function_ref<void(llvm::Value*)> body) {
  llvm::Value* active = bits_of(mask);
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* header = new_block();
  CreateBr(header);
  SetInsertPoint(header);
  llvm::PHINode* left = CreatePHI(getInt64Ty(), 2);
  left->addIncoming(active, before);
  when(CreateIsNotNull(left), [&] {
    body(lowest_of(left));
    left->addIncoming(CreateAnd(left, CreateSub(left, getInt64(1))), GetInsertBlock());
    keep_rolled(*CreateBr(header));
    SetInsertPoint(new_block());
  });
}

llvm::AllocaInst* WaveBuilder::spill(llvm::Value* vector) {
  llvm::AllocaInst* copy = emit_temporary(*this, vector->getType());
  CreateStore(vector, copy);
  return copy;
}

llvm::Value* WaveBuilder::lane_address(llvm::AllocaInst* spilled, llvm::Value* lane) {
  const unsigned bytes = spilled->getAllocatedType()->getScalarSizeInBits() / 8;
  return address(spilled, CreateNSWMul(lane, getInt64(bytes)));
}

llvm::Value* WaveBuilder::load_lane(llvm::AllocaInst* spilled, llvm::Value* lane) {
  return CreateLoad(spilled->getAllocatedType()->getScalarType(), lane_address(spilled, lane));
}

llvm::Value* WaveBuilder::address(llvm::Value* object, llvm::Value* offset) {
  return Insert(llvm::GetElementPtrInst::Create(getInt8Ty(), object, offset));
}

}  // namespace clyoke::compiler
