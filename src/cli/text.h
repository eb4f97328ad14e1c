#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clyoke/analysis.h"
#include "clyoke/job.h"

namespace clyoke::cli {

using Grid = std::vector<std::vector<std::string>>;

/// The rows with their columns lined up, each on a line that begins with `indent`.
std::string aligned(const Grid& rows, const std::string& indent = "");

/// Three significant digits and a prefix, such as "2.41 M".
std::string brief_number(double value);
/// Such as "0.42 s" or "1:02:03".
std::string brief_time(double seconds);

/// Such as "3 chunks".
std::string counted(std::uint64_t count, const std::string& noun);

std::string first_line(const std::string& text);

/// `word` as a shell must be given it.
std::string shell_quoted(const std::string& word);

/// A line such as "x: reads i" for each.
std::string patterns_text(const std::vector<BufferPattern>& patterns, const char* indent = "");

}  // namespace clyoke::cli
