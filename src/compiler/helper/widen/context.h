#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <vector>

namespace clyoke::compiler {

/// What each wave of a group keeps while it waits at a barrier.
class WaveContext {
 public:
  /// Turns every value that leaves its block into a variable, so that blocks can be copied freely.
  /// `resumes` are the blocks that follow the barriers. An array that lasts across one gets a copy
  /// for each of the `waves`, which is picked by a query of `wave_query`.
  WaveContext(llvm::Function& form, llvm::ArrayRef<llvm::BasicBlock*> resumes, std::uint64_t waves);

  /// Before the wave goes on at `resume`.
  void restore(llvm::IRBuilder<>& builder, const llvm::BasicBlock* resume, llvm::Value* wave);
  /// After it has run some of `region`, and will go on at `resume`.
  void save(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::BasicBlock*> region,
            const llvm::BasicBlock* resume, llvm::Value* wave);

  static constexpr const char* wave_query = "clyoke_wave";

 private:
  void find_live_variables(llvm::Function& form);
  llvm::Value* slot(llvm::IRBuilder<>& builder, unsigned variable, llvm::Value* wave);

  std::uint64_t waves_;
  std::vector<llvm::AllocaInst*> variables_;
  /// For each variable, an array of its values, or null so far.
  std::vector<llvm::AllocaInst*> kept_;
  /// By block: the variables that are read later before they are written, and those it writes.
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BitVector> live_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BitVector> written_;
};

}  // namespace clyoke::compiler
