#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {

struct PrintedKernels {
  std::string text;
  std::vector<std::string> names;
};

/// OpenCL C 1.2 for kernels in normal form, which stay as they are and take the same arguments. Of
/// those after the first `own_arguments`, the ones that none uses are left out, and the rest keep
/// their names. Throws an `Obstacle` at what OpenCL C cannot express.
PrintedKernels print_kernels(llvm::ArrayRef<llvm::Function*> kernels, unsigned own_arguments,
                             std::uint32_t compute_capability);

}  // namespace clyoke::compiler
