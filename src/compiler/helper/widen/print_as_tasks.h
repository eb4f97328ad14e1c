#pragma once

#include <vector>

#include "compiler/helper/rewrite/hidden_arguments.h"
#include "compiler/rewrite.h"

namespace clyoke::compiler {

struct Forms {
  /// The plain one first, if there is one.
  std::vector<llvm::Function*> functions;
  TaskForms facts;
  /// It was tuned for the driver's own loops.
  bool suits_driver = false;
};

/// The kernel's checks are still calls, and if it is given no group it asks for none.
Forms make_forms(const HiddenArguments& hidden, const TaskRequest& request);

/// Ends a rewrite for a CPU. There is no text if the kernel is better left to the driver.
RewrittenKernel print_as_tasks(const HiddenArguments& hidden, const TaskRequest& request);

}  // namespace clyoke::compiler
