#pragma once

#include "compiler/helper/rewrite/hidden_arguments.h"
#include "compiler/rewrite.h"

namespace clyoke::compiler {

/// Ends a rewrite for a CPU. The kernel's checks are still calls, and if it is given no group it
/// asks for none. There is no text if the kernel is better left to the driver.
RewrittenKernel print_as_tasks(const HiddenArguments& hidden, const TaskRequest& request);

}  // namespace clyoke::compiler
