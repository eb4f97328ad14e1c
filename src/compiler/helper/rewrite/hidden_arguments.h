#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>
#include <vector>

#include "compiler/rewrite.h"

namespace clyoke::compiler {

/// Moves a kernel's body into a function that takes these after its own.
llvm::Function& with_more_parameters(llvm::Function& original, llvm::ArrayRef<llvm::Type*> more);

/// Moves a kernel's body into one that also takes every hidden argument that a rewrite could need.
class HiddenArguments {
 public:
  using Kind = HiddenArgument::Kind;

  HiddenArguments(llvm::Function& original, const Rewrite& rewrite);

  llvm::Function& kernel() const { return *kernel_; }
  unsigned own_count() const { return own_count_; }

  /// Null if the rewrite has no such argument.
  llvm::Argument* find(Kind kind, std::uint32_t argument = 0) const;

  /// The same in a function that was made from the kernel.
  llvm::Argument* find_in(llvm::Function& copy, Kind kind) const {
    return copy.getArg(find(kind)->getArgNo());
  }

  /// Those that the kernel or its copies have come to use, in their order.
  std::vector<HiddenArgument> used_by(llvm::ArrayRef<llvm::Function*> kernels) const;

 private:
  unsigned own_count_;
  std::vector<HiddenArgument> offered_;
  llvm::Function* kernel_ = nullptr;
};

}  // namespace clyoke::compiler
