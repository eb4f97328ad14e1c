#include "io/array/inline_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "clyoke/error.h"
#include "io/csv/number_text.h"
#include "io/csv/rows.h"

namespace clyoke::io {

std::optional<Array> parse_inline_list(std::string_view text, Scalar type, std::string_view name) {
  TextRow row;
  if (!RowSplitter(',', false).take_row(text, row) || !text.empty() || row.width == 0) return {};
  row.cells.resize(row.width);
  if (!std::ranges::all_of(row.cells, is_number)) return {};
  Array array = {type, {row.width}, std::vector<std::byte>(row.width * size_of(type))};
  for (std::size_t i = 0; i < row.width; ++i) {
    if (parse_number(row.cells[i], {}, type, &array.bytes[i * size_of(type)]) !=
        NumberStatus::parsed) {
      throw Error(ErrorKind::arguments, fmt::format("{}: {} does not fit the type {}", name,
                                                    quote_cell(row.cells[i]), name_of(type)));
    }
  }
  return array;
}

}  // namespace clyoke::io
