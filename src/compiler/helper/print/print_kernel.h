#pragma once

#include <string>

#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {

struct PrintedKernel {
  std::string text;
  std::string name;
};

/// OpenCL C 1.2 for a kernel in normal form, which stays as it is. Of the arguments after the first
/// `own_arguments`, those that nothing uses are left out, and the rest keep their names. Throws an
/// `Obstacle` at what OpenCL C cannot express.
PrintedKernel print_kernel(llvm::Function& kernel, unsigned own_arguments);

}  // namespace clyoke::compiler
