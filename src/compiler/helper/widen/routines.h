#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string_view>

// What OpenCL C has no words for, as functions that the printer puts before the kernel. Each works
// on one register. It uses the x86 instruction where the driver compiles for a processor that has
// it, and otherwise a loop over the lanes. Data is integers, and a pointer is in normal form.
namespace clyoke::compiler {

/// An i32 with a bit for each lane.
llvm::Value* call_mask_bits(llvm::IRBuilder<>& builder, llvm::Value* mask);
/// The same mask. Where masks live in ordinary registers, this keeps the driver from packing it
/// into bytes and unpacking it again.
llvm::Value* call_opaque(llvm::IRBuilder<>& builder, llvm::Value* mask);
llvm::Value* call_lowest_bit(llvm::IRBuilder<>& builder, llvm::Value* bits);

/// Lane k is lane `sources[k]`, modulo their number, of `data`. Both are of 32 bits.
llvm::Value* call_permute(llvm::IRBuilder<>& builder, llvm::Value* data, llvm::Value* sources);

/// Some lanes of a mask, in both of the forms that instructions take.
struct MaskPiece {
  llvm::Value* vector = nullptr;
  /// An i32.
  llvm::Value* bits = nullptr;
};

/// Consecutive elements. A lane that is masked off touches no memory, and loads as 0.
llvm::Value* call_masked_load(llvm::IRBuilder<>& builder, llvm::Type* element, llvm::Value* pointer,
                              const MaskPiece& mask);
llvm::Value* call_masked_store(llvm::IRBuilder<>& builder, llvm::Value* data, llvm::Value* pointer,
                               const MaskPiece& mask);

/// Lane k is at `pointer + scale * index[k]`.
struct IndexedAddress {
  llvm::Value* pointer = nullptr;
  /// Signed, of 32 or 64 bits.
  llvm::Value* index = nullptr;
  /// 1, 2, 4 or 8.
  unsigned scale = 1;
};

/// Elements of under 32 bits must be aligned.
llvm::Value* call_gather(llvm::IRBuilder<>& builder, llvm::Type* element,
                         const IndexedAddress& from, const MaskPiece& mask);
/// Where lanes have one address, the last wins.
llvm::Value* call_scatter(llvm::IRBuilder<>& builder, llvm::Value* data, const IndexedAddress& to,
                          const MaskPiece& mask);

/// Whether `call_exact` has that built-in function. Those have just one right answer.
bool is_exact_function(std::string_view name);
llvm::Value* call_exact(llvm::IRBuilder<>& builder, std::string_view name,
                        llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace clyoke::compiler
