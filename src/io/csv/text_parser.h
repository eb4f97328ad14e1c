#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/rows.h"
#include "io/csv/text_layout.h"

namespace clyoke::io {

/// Rows in succession that could be spacing or missing data.
struct EmptyRun {
  /// The bytes of values, and the lines, that come before it.
  std::size_t offset = 0;
  std::uint64_t line = 0;
  std::uint64_t rows = 0;
};

struct ParsedRows {
  std::vector<std::byte> values;
  std::vector<EmptyRun> empty_runs;
  /// The text and the lines that gave the values.
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  /// Why the next row cannot be read, if that ended the parsing.
  std::string problem;
  /// The next row's quote may yet be closed by text that has not arrived.
  bool has_open_quote = false;
};

/// Writes the row's values. Returns what is wrong with it, or an empty string.
std::string parse_cells(const TextRow& row, const NumberLayout& layout, std::byte* into);

/// Parses the rows that start in the first `bytes` of `text`, both of them whole lines.
void parse_rows(std::string_view text, std::size_t bytes, const NumberLayout& layout,
                ParsedRows& parsed);

}  // namespace clyoke::io
