#pragma once

#include "compiler/helper/normal_form.h"

// The steps of `normalize`, in their order. Each may throw an `Obstacle`.
namespace clyoke::compiler {

void inline_calls(llvm::Function& kernel);
void lower_queries(llvm::Function& kernel);
void lower_atomics(llvm::Function& kernel);
void lower_transfers(llvm::Function& kernel);
void lower_intrinsics(llvm::Function& kernel);
void lower_pointers(llvm::Function& kernel);

}  // namespace clyoke::compiler
