#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source/table/number_text.h"

namespace clyoke::io {

/// Where the numbers are in a text file.
struct NumberLayout {
  char separator = ',';
  NumberStyle style;
  /// The cells in a row, not counting empty ones at its end.
  std::size_t width = 0;
  /// The cells that give a row's values, in order. Empty for a file with no rows.
  std::vector<std::size_t> picks;
  /// Cells that are not picked may hold anything. Otherwise they must be empty.
  bool has_other_columns = false;
  /// The offset and line number at which the rows start.
  std::size_t start = 0;
  std::uint64_t first_line = 1;
};

/// Works the layout out from `head`, the first whole lines of the file `name`. Nothing if more are
/// needed, which is never so when `is_whole_file`. Throws ErrorKind::input where it is unclear.
std::optional<NumberLayout> find_text_layout(std::string_view head, bool is_whole_file,
                                             const std::vector<std::string>& columns,
                                             std::string_view name);

/// Whether one of the first rows of `head` is a header with all of `columns`.
bool has_header_with(std::string_view head, const std::vector<std::string>& columns);

}  // namespace clyoke::io
