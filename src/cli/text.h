#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clyoke::cli {

using Table = std::vector<std::vector<std::string>>;

/// The rows with their columns lined up, each on a line that begins with `indent`.
std::string aligned(const Table& rows, const std::string& indent = "");

/// Three significant digits and a prefix, such as "2.41 M".
std::string brief_number(double value);
/// Such as "0.42 s" or "1:02:03".
std::string brief_time(double seconds);

/// Such as "3 chunks".
std::string counted(std::uint64_t count, const std::string& noun);

/// Writes to standard error. If that is closed or full, it is no reason to fail.
void tell_user(const std::string& text);

/// Drivers send a kernel's printf to descriptor 1, so that becomes standard error. Returns the
/// real standard output.
int set_standard_output_aside();

/// `word` as a shell must be given it.
std::string shell_quoted(const std::string& word);

}  // namespace clyoke::cli
