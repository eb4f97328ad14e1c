#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/source/array/text_layout.h"

namespace clyoke::io {

struct ParsedRows {
  std::vector<std::byte> values;
  /// The text and the lines that gave the values.
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  /// Why the next row cannot be read, if that ended the parsing.
  std::string problem;
  /// The next row's quote may yet be closed by text that has not arrived.
  bool has_open_quote = false;
};

/// Parses the rows that start in the first `bytes` of `text`, which holds whole lines.
void parse_rows(std::string_view text, std::size_t bytes, const NumberLayout& layout, Scalar type,
                ParsedRows& parsed);

}  // namespace clyoke::io
