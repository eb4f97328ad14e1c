// Before: float4 p = points[i];  q = p * p;  a struct is copied as a block
// After:  four loads and four products; the struct is copied word by word

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/spelling.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

llvm::Value* moved_by(llvm::IRBuilder<>& builder, llvm::Value* pointer, llvm::Value* bytes) {
  const auto [object, offset] = address_of(pointer);
  return builder.Insert(llvm::GetElementPtrInst::Create(builder.getInt8Ty(), object,
                                                        builder.CreateNSWAdd(offset, bytes)));
}

void split_block(llvm::MemIntrinsic& block, std::uint64_t word_bytes) {
  llvm::IRBuilder<> builder(&block);
  const auto bytes = llvm::cast<llvm::ConstantInt>(block.getLength())->getZExtValue();
  auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&block);
  llvm::Align align = llvm::commonAlignment(
      std::min(block.getDestAlign().valueOrOne(), llvm::Align(word_bytes)), bytes);
  if (copy != nullptr) align = std::min(align, copy->getSourceAlign().valueOrOne());
  llvm::IntegerType* word = builder.getIntNTy(static_cast<unsigned>(8 * align.value()));
  const auto move_word = [&](llvm::Value* offset) {
    llvm::Value* value =
        copy != nullptr
            ? builder.CreateLoad(word, moved_by(builder, copy->getRawSource(), offset),
                                 block.isVolatile())
            : builder.CreateMul(
                  builder.CreateZExt(block.getArgOperand(1), word),
                  builder.getInt(llvm::APInt::getSplat(word->getBitWidth(), llvm::APInt(8, 1))));
    builder.CreateStore(value, moved_by(builder, block.getRawDest(), offset), block.isVolatile());
  };
  constexpr std::uint64_t most_unrolled = 8;
  if (bytes > most_unrolled * align.value()) {
    emit_loop(builder, builder.getInt64(0), builder.getInt64(bytes),
              builder.getInt64(align.value()), move_word);
  } else {
    for (std::uint64_t offset = 0; offset < bytes; offset += align.value())
      move_word(builder.getInt64(offset));
  }
  block.eraseFromParent();
}

void split_vector_access(llvm::Instruction& access) {
  auto* type = llvm::dyn_cast<llvm::FixedVectorType>(llvm::getLoadStoreType(&access));
  if (type == nullptr) return;
  llvm::IRBuilder<> builder(&access);
  llvm::Value* loaded = llvm::PoisonValue::get(type);
  for (unsigned lane = 0; lane < type->getNumElements(); ++lane) {
    const std::uint64_t skip = lane * type->getScalarSizeInBits() / 8;
    llvm::Value* pointer =
        moved_by(builder, llvm::getLoadStorePointerOperand(&access), builder.getInt64(skip));
    const llvm::Align align = llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), skip);
    if (llvm::isa<llvm::LoadInst>(access)) {
      llvm::Value* part =
          builder.CreateAlignedLoad(type->getElementType(), pointer, align, access.isVolatile());
      loaded = builder.CreateInsertElement(loaded, part, lane);
    } else {
      builder.CreateAlignedStore(builder.CreateExtractElement(access.getOperand(0), lane), pointer,
                                 align, access.isVolatile());
    }
  }
  replace_and_erase(access, loaded);
}

/// Such as `as_uint(uchar4)`, by shifts.
void split_bit_cast(llvm::BitCastInst& cast) {
  llvm::Value* from = cast.getOperand(0);
  if (lanes_of(cast.getSrcTy()) == lanes_of(cast.getDestTy())) return;
  llvm::IRBuilder<> builder(&cast);
  const unsigned from_bits = cast.getSrcTy()->getScalarSizeInBits();
  const unsigned to_bits = cast.getDestTy()->getScalarSizeInBits();
  llvm::Value* result = llvm::PoisonValue::get(cast.getDestTy());
  for (unsigned lane = 0; lane < lanes_of(cast.getDestTy()); ++lane) {
    llvm::Value* word = builder.getIntN(to_bits, 0);
    for (unsigned bit = lane * to_bits; bit < (lane + 1) * to_bits; bit += from_bits) {
      llvm::Value* part = cast.getSrcTy()->isVectorTy()
                              ? builder.CreateExtractElement(from, bit / from_bits)
                              : from;
      part = builder.CreateLShr(builder.CreateBitCast(part, builder.getIntNTy(from_bits)),
                                bit % from_bits);
      word = builder.CreateOr(
          builder.CreateShl(builder.CreateZExtOrTrunc(part, word->getType()), bit % to_bits), word);
    }
    word = builder.CreateBitCast(word, cast.getDestTy()->getScalarType());
    result =
        cast.getDestTy()->isVectorTy() ? builder.CreateInsertElement(result, word, lane) : word;
  }
  replace_and_erase(cast, result);
}

void isolate_back_edges(llvm::Function& kernel) {
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock* latch = loop->getLoopLatch();
    if (latch != loop->getHeader() && latch->getSingleSuccessor() != nullptr) continue;
    llvm::MDNode* hints = latch->getTerminator()->getMetadata(llvm::LLVMContext::MD_loop);
    llvm::BasicBlock* edge = llvm::BasicBlock::Create(kernel.getContext(), "", &kernel);
    llvm::BranchInst::Create(loop->getHeader(), edge)
        ->setMetadata(llvm::LLVMContext::MD_loop, hints);
    latch->getTerminator()->replaceSuccessorWith(loop->getHeader(), edge);
    loop->getHeader()->replacePhiUsesWith(latch, edge);
  }
}

}  // namespace

void split_block_operations(llvm::Function& kernel) {
  // A private array is best copied in the words that it is otherwise used in.
  std::map<const llvm::Value*, std::uint64_t> word_bytes;
  for (const AccessSite& site : access_sites(kernel)) {
    if (llvm::isa<llvm::AllocaInst>(site.object) &&
        llvm::isa<llvm::LoadInst, llvm::StoreInst>(site.instruction)) {
      word_bytes[site.object] =
          std::max(llvm::getLoadStoreType(site.instruction)->getScalarSizeInBits() / 8, 1U);
    }
  }
  for (llvm::MemIntrinsic* block : all_of_kind<llvm::MemIntrinsic>(kernel)) {
    auto known = word_bytes.find(address_of(block->getRawDest()).object);
    if (known == word_bytes.end() && llvm::isa<llvm::MemCpyInst>(block)) {
      known = word_bytes.find(address_of(block->getArgOperand(1)).object);
    }
    split_block(*block, known != word_bytes.end() ? std::bit_floor(known->second) : 4);
  }
}

void scalarize(llvm::Function& kernel) {
  split_block_operations(kernel);
  unroll_short_loops(kernel);
  for (llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(kernel)) split_vector_access(*load);
  for (llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(kernel)) split_vector_access(*store);
  for (llvm::BitCastInst* cast : all_of_kind<llvm::BitCastInst>(kernel)) split_bit_cast(*cast);
  run_passes(kernel,
             "scalarizer,instsimplify,early-cse,adce,simplifycfg,lower-switch,loop-simplify");
  promote_odd_integers(kernel);
  if (uses_warp(kernel)) extend_spin_loops(kernel);
  isolate_back_edges(kernel);
  separate_addresses(kernel);
  run_passes(kernel, "lcssa");
}

}  // namespace clyoke::compiler
