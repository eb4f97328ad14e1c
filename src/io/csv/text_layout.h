#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/array/request.h"
#include "io/csv/number_text.h"

namespace clyoke::io {

/// Where the numbers are in a text file.
struct NumberLayout {
  std::size_t row_bytes() const;

  char separator = ',';
  NumberStyle style;
  /// The cells in a row, not counting trailing separators.
  std::size_t width = 0;
  /// The cells that give a row's values, in order. Empty for a file with no rows.
  std::vector<std::size_t> picks;
  /// The type of each value, and its name if a header or a comment gives one.
  std::vector<Scalar> types;
  std::vector<std::string> names;
  /// It picks the request's `own_name`.
  bool takes_own_name = false;
  /// Cells that are not picked may hold anything. Otherwise they must be empty.
  bool has_other_columns = false;
  /// There is a header that is no comment.
  bool has_header = false;
  /// That header, if it would pass for a row where joined files repeat it.
  std::string numeric_header;
  /// It has row labels, a header of numbers or in a comment, or begins with a missing value.
  bool was_once_misread = false;
  /// The offset at which the rows start.
  std::size_t start = 0;

  /// The rest is for a table, whose reader sets what is picked.
  bool is_table = false;
  /// The name of each cell, and what its numbers show.
  std::vector<std::string> header;
  std::vector<NumberStyle> styles;
  /// The header has space around its names, so such space is no part of a text either.
  bool is_padded = false;
  /// The cells that are taken as text.
  std::vector<std::size_t> texts;
  /// For each pick, whether a missing value is allowed even in an integer.
  std::vector<bool> may_miss;
};

/// Works the layout out from `head`, the first whole lines of the file `name`. Nothing if more are
/// needed, which is never so when `is_whole_file`. Throws ErrorKind::input where it is unclear.
std::optional<NumberLayout> find_text_layout(std::string_view head, bool is_whole_file,
                                             const ArrayRequest& request, std::string_view name);

}  // namespace clyoke::io
