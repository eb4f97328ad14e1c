#pragma once

#include <string>
#include <vector>

namespace clyoke::compiler {

/// The helper's command line for developers, which shows one stage's result for a file. Returns the
/// exit status.
int inspect(const std::vector<std::string>& words);

}  // namespace clyoke::compiler
