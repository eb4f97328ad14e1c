#pragma once

#include <string>
#include <vector>

#include "compiler/helper/normal_form.h"
#include "compiler/rewrite.h"

// What the helper does with a kernel in normal form.
namespace clyoke::compiler {

/// Leaves the kernel as it is.
Footprint extract_footprint(llvm::Function& kernel);

/// Uses the kernel up.
RewrittenKernel rewrite_and_print(llvm::Function& kernel, const Rewrite& rewrite);

}  // namespace clyoke::compiler
