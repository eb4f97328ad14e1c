#pragma once

#include <cstddef>
#include <set>

#include "job/spec.h"

namespace clyoke::job {

/// Refuses an output or total that nothing writes, and a loop that changes no saved state.
/// `written` holds the buffers that a [[run]] or [[finish]] kernel takes without `const`.
void check_results_are_written(const Spec& spec, const std::set<std::size_t>& written);

}  // namespace clyoke::job
