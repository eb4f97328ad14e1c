#pragma once

#include <string>
#include <string_view>

#include "job/expression.h"

namespace clyoke::job {

inline bool has_placeholder(std::string_view pattern) {
  return pattern.find('{') != std::string_view::npos;
}

/// `pattern` with each `{name}` replaced by its value.
std::string fill_in(std::string_view pattern, const Scope& scope, std::string_view origin);

}  // namespace clyoke::job
