#pragma once

#include <llvm/IR/Function.h>

#include <vector>

#include "compiler/fusion.h"
#include "compiler/helper/print/print_kernel.h"

namespace clyoke::compiler {

/// A kernel as functions that a fused kernel can call. Each takes the `FormParameter`s last.
struct Callee {
  /// On a CPU the plain form and perhaps the widened one. On a GPU, one work-item.
  std::vector<llvm::Function*> forms;
  unsigned own_arguments = 0;
  std::vector<HiddenArgument> hidden;
};

/// Uses up a kernel in normal form. Throws an `Obstacle` if it needs a launch of its own.
Callee make_callee(llvm::Function& kernel, const Fusion::Call& call);

/// There is a callee for each call.
PrintedKernel print_fusion(const Fusion& fusion, const std::vector<Callee>& callees);

}  // namespace clyoke::compiler
