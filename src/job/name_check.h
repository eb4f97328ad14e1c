#pragma once

#include "job/spec.h"

namespace clyoke::job {

/// Checks that a job declares each name once, and uses only names that it has.
void check_names(const Spec& spec);

}  // namespace clyoke::job
