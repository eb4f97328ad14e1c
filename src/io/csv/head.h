#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "io/csv/rows.h"

namespace clyoke::io {

/// The rows that may stand above the first numbers or edge.
inline constexpr std::size_t most_title_rows = 100;

/// A row whose separator is not known yet.
struct HeadRow {
  TextRow split(char separator, bool cuts_comments = true) const;

  std::string_view text;
  std::uint64_t line = 0;
};

/// The first rows of a text file, from which its layout is worked out.
struct TextHead {
  /// With `has_labels`, a line such as #fff,1,2 below an unnamed column is a row, less its #.
  TextHead(std::string_view text, std::uint64_t first_line, bool has_labels);

  /// Whether it has as many rows as are ever looked at.
  bool is_full() const { return rows.size() >= 1000; }

  /// The first separator that gives `row` several cells and passes `test`. Failing that, one that
  /// gives a single cell and passes.
  std::optional<char> find_separator(std::string_view row, bool cuts_comments,
                                     const std::function<bool(const TextRow&)>& test) const;

  /// Without comments and empty rows.
  std::vector<HeadRow> rows;
  /// The comments above the rows, without their #.
  std::vector<HeadRow> comments;
  /// Those still in question. A comma may be part of a number and a space may be padding, so they
  /// come last.
  std::string_view separators = "\t;|, ";
  std::uint64_t next_line;
  bool has_open_quote = false;
};

/// Whether the line only sets a header off, as |---|---| does.
bool is_rule(std::string_view line);

inline TextRow split_row(std::string_view text, char separator, bool cuts_comments = true) {
  return HeadRow{text}.split(separator, cuts_comments);
}

}  // namespace clyoke::io
