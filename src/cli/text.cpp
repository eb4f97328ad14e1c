#include "cli/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace clyoke::cli {

std::string aligned(const Grid& rows, const std::string& indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:<{}}", row[i], widths[i] + 2);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string brief_number(double value) {
  constexpr double rounds_to_thousand = 999.5;
  if (value < rounds_to_thousand) return fmt::format("{:.3g}", value);
  std::string_view prefixes = "kMGTP";
  for (value /= 1000; value >= rounds_to_thousand && prefixes.size() > 1; value /= 1000) {
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.3g} {}", value, prefixes.front());
}

std::string brief_time(double seconds) {
  if (seconds < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
  const long long whole = std::llround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string counted(std::uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '/' || letter == '.' || letter == '_' ||
           letter == '-';
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string patterns_text(const std::vector<BufferPattern>& patterns, const char* indent) {
  std::string lines;
  for (const auto& [buffer, text] : patterns)
    lines += fmt::format("{}{}: {}\n", indent, buffer, text);
  return lines;
}

}  // namespace clyoke::cli
