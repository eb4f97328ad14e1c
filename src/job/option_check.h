#pragma once

#include "clyoke/run_options.h"
#include "job/spec.h"

namespace clyoke::job {

/// Throws ErrorKind::arguments for options that are out of range, or not for this kind of job.
void check_options(const Spec& spec, const RunOptions& options);

}  // namespace clyoke::job
