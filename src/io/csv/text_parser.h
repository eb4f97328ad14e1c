#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/csv/rows.h"
#include "io/csv/text_layout.h"

namespace clyoke::io {

/// Rows in succession that could be spacing or missing data.
struct EmptyRun {
  /// The rows of data, and the lines, that come before it.
  std::uint64_t rows_before = 0;
  std::uint64_t line = 0;
  std::uint64_t rows = 0;
};

struct ParsedRows {
  std::uint64_t rows = 0;
  /// Row by row, and perhaps with room to spare: the picks, and where the text has each of the
  /// layout's `texts`.
  std::vector<std::byte> values;
  std::vector<LineSpan> cells;
  /// The row and pick of each value that `may_miss`, and does.
  std::vector<std::pair<std::uint64_t, std::size_t>> missing;
  std::vector<EmptyRun> empty_runs;
  /// The text and the lines that gave the values.
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  /// Why the next row cannot be read, if that ended the parsing.
  std::string problem;
  /// The next row's quote may yet be closed by text that has not arrived.
  bool has_open_quote = false;
};

/// One row whose cells are all empty.
ParsedRows parse_empty_row(const NumberLayout& layout);

/// Parses the rows that start in the first `bytes` of `text`, both of them whole lines.
void parse_rows(std::string_view text, std::size_t bytes, const NumberLayout& layout,
                ParsedRows& parsed);

}  // namespace clyoke::io
