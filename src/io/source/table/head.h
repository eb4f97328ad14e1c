#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "io/source/table/rows.h"

namespace clyoke::io {

/// The rows that may stand above the first numbers or edge.
inline constexpr std::size_t most_title_rows = 100;

/// A row whose separator is not known yet.
struct HeadRow {
  std::string_view text;
  std::uint64_t line = 0;
};

/// The first rows of a text file, from which its layout is worked out.
struct TextHead {
  explicit TextHead(std::string_view text);

  /// The first separator that gives `row` several cells and passes `test`. Failing that, one that
  /// gives a single cell and passes.
  std::optional<char> find_separator(std::string_view row, bool cuts_comments,
                                     const std::function<bool(const TextRow&)>& test) const;

  /// Without comments and empty rows.
  std::vector<HeadRow> rows;
  /// The last comment above the rows, without its #.
  HeadRow last_comment;
  /// Those still in question. A comma may be part of a number and a space may be padding, so they
  /// come last.
  std::string_view separators = "\t;|, ";
  std::uint64_t next_line = 1;
  bool has_open_quote = false;
};

TextRow split_row(std::string_view text, char separator, bool cuts_comments = true);

}  // namespace clyoke::io
