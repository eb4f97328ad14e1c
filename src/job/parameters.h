#pragma once

#include <cstdint>
#include <string>

#include "job/spec.h"

namespace clyoke::job {

/// What the user's `text` means for a parameter. Throws ErrorKind::arguments.
Value parse_parameter(const ParameterSpec& parameter, const std::string& text);
std::int64_t parse_tuning(const TuningSpec& tuning, const std::string& text);

/// Throws ErrorKind::arguments if `scope` lacks a parameter that has no default.
void check_parameters_are_given(const Spec& spec, const Scope& scope);

/// Gives each parameter that `scope` lacks its default, and checks the bounds. A default or bound
/// that names something else which `scope` lacks, such as a table's size, is left for a later call.
void settle_parameters(const Spec& spec, Scope& scope);

}  // namespace clyoke::job
