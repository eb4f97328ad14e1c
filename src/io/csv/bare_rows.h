#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "io/csv/text_parser.h"

namespace clyoke::io {

/// Takes the usual rows without splitting them first. A row is bare if its numbers are plainly
/// written and nothing in it needs a second look, as a doubled quote or a comment does.
class BareRows {
 public:
  /// For the rows in the first `bytes` of `text`.
  BareRows(const NumberLayout& layout, std::string_view text, std::size_t bytes);

  bool are_possible() const { return !cells_.empty(); }

  /// Adds the bare rows that follow those of `parsed`, up to `most_rows` in all. False if none
  /// does.
  bool take(std::uint64_t most_rows, ParsedRows& parsed) const;

 private:
  /// Returns where the number ends, or null.
  using ParseNumber = const char* (*)(const char* at, const char* end, std::byte* into);

  struct Cell {
    /// Null unless it is picked.
    ParseNumber parse = nullptr;
    std::size_t offset = 0;
    /// Among the layout's texts, or negative.
    std::ptrdiff_t slot = -1;
  };

  const char* take_row(const char* at, std::byte* values, LineSpan* texts) const;

  const NumberLayout& layout_;
  std::string_view text_;
  bool doubts_points_;
  std::vector<Cell> cells_;
};

}  // namespace clyoke::io
