#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "job/spec.h"

// `count`, `first` and `step`. In a job where one of them means nothing, it is an ordinary name.
namespace clyoke::job {

bool has_built_in(const Spec& spec, std::string_view name);

/// Which jobs have that built-in, for a message to a job that does not.
std::string where_built_in(std::string_view name);

/// Does nothing in a job that lacks the built-in, so that it hides no name of the job's own.
void set_built_in(const Spec& spec, Scope& scope, const std::string& name, std::uint64_t value);

}  // namespace clyoke::job
