#pragma once

#include <cstddef>
#include <map>

#include "compiler/fusion.h"
#include "job/plan.h"

namespace clyoke::exec {

/// By the index of a state of one value: a range that it lies in whenever the loop's `until` holds.
/// They come from conditions such as `moved == 0` and `sqrt(residual) < tolerance`, and the others
/// give none.
std::map<std::size_t, compiler::TestRange> until_ranges(const job::Plan& plan,
                                                        const job::Scope& scope);

}  // namespace clyoke::exec
