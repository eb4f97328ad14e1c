#pragma once

#include <optional>
#include <set>
#include <string>

#include "job/binding.h"

namespace clyoke::job {

/// How the access changes a value of that type, if a total could merge such changes.
std::optional<Combine> combine_of(const compiler::MemoryAccess& access, Scalar type);

/// Each chunk has its own copy of a buffer without rows. Says why that access would then give
/// another result than with one copy, or nothing. `written` is from `written_buffers`.
std::string why_unmergeable(const Plan& plan, const BoundKernel& kernel,
                            const compiler::MemoryAccess& access, const Scope& scope,
                            const std::set<std::size_t>& written);

}  // namespace clyoke::job
