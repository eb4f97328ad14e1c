#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clyoke::cli {

/// Splits a line at blanks, by a shell's rules for quotes, backslashes and `#`. Nothing is
/// expanded. Throws ErrorKind::arguments for a quote that is not closed.
std::vector<std::string> split_words(std::string_view line);

/// The paths that a line seems to write, even if it cannot be parsed.
std::vector<std::string> apparent_outputs(std::string_view line);

}  // namespace clyoke::cli
