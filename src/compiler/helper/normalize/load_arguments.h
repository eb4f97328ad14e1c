#pragma once

#include <vector>

#include "base/signature.h"
#include "compiler/source.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace clyoke::compiler {

/// Those of the `wanted` that are numbers passed by value.
LoadedArguments loadable_arguments(const LoadedArguments& wanted,
                                   const std::vector<KernelSignature>& kernels);

/// Turns those arguments of `kernel` into pointers, in its `arguments` too. Returns the function
/// that now has its name.
llvm::Function& load_arguments(llvm::Function& kernel, std::vector<ArgumentSignature>& arguments,
                               const LoadedArguments& wanted);

}  // namespace clyoke::compiler
