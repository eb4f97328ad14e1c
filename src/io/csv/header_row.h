#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/csv/rows.h"

namespace clyoke::io {

/// Whether the row has cells that are not empty, and all of those are numbers.
bool holds_only_numbers(const TextRow& row);

/// Whether a row that is not all numbers could be a mistyped one of `width` cells, and so must not
/// be passed over as a title or header.
bool resembles_data(const TextRow& row, std::size_t width);

/// Whether the row above a single column could be its first value with a word beside it, such as
/// "about 1.5". A whole number counts only if another row could be the header.
bool mentions_value(const TextRow& row, bool has_row_above);

/// The empty cells before a header's first name. pandas and R put row labels below them.
std::size_t unnamed_cells(const TextRow& header);

/// R's write.table starts each row with a quoted label, and gives the labels no cell in the header.
bool lacks_label_cell(const TextRow& header, const TextRow& row);

/// The cells of `header` that are called `name`, ignoring case and surrounding space.
std::vector<std::size_t> cells_named(const TextRow& header, std::string_view name);

/// How many of `names` the row has.
std::size_t count_names(const TextRow& header, const std::vector<std::string>& names);

}  // namespace clyoke::io
