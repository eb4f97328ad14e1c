#pragma once

#include "compiler/rewrite.h"
#include "exec/prepare/access_proof.h"

namespace clyoke::exec {

/// Puts a failed check into words, with indices that count from the start of the whole buffer.
/// `was_rounded_up` says that the launch had more work-items than the job asked for.
AccessFault explain_fault(const job::Plan& plan, const job::BoundKernel& kernel,
                          const LaunchFacts& launch, const compiler::Fault& fault,
                          bool was_rounded_up);

}  // namespace clyoke::exec
