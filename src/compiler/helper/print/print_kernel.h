#pragma once

#include <cstdint>
#include <string>

#include "compiler/helper/normal_form.h"
#include "compiler/helper/print/spelling.h"

namespace clyoke::compiler {

struct PrintedKernel {
  std::string text;
  std::string name;
};

/// OpenCL C 1.2 for a kernel in normal form, which stays as it is. Of its arguments after the first
/// `own_arguments`, the ones that it does not use are left out, and the rest keep their names.
/// Throws an `Obstacle` at what OpenCL C cannot express.
PrintedKernel print_kernel(llvm::Function& kernel, unsigned own_arguments,
                           std::uint32_t compute_capability);

// Its parts, which may throw the same.
std::string printed_name(const llvm::Function& kernel);
/// What stands between its braces, but for local memory.
std::string print_body(Spelling& spelling, llvm::Function& kernel);
/// Declares the tables or the local memory that have been named so far.
std::string print_variables(Spelling& spelling, const llvm::Function& kernel,
                            unsigned address_space);
/// Puts before the text all that it needs.
std::string with_preamble(Spelling& spelling, const llvm::Function& kernel,
                          const std::string& text);

}  // namespace clyoke::compiler
