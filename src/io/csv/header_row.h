#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/rows.h"

// What tells a header from a title, and from a row of data.
namespace clyoke::io {

/// Whether the row has cells that are not empty, and all of those are numbers.
bool holds_only_numbers(const TextRow& row);

/// Whether a row that is not all numbers could be a mistyped one of `width` cells, and so must not
/// be passed over as a title or header.
bool resembles_data(const TextRow& row, std::size_t width);

/// Whether the row above a single column could be its first value with a word beside it, such as
/// "about 1.5". A whole number counts only if another row could be the header.
bool mentions_value(const TextRow& row, bool has_row_above);

/// The cells before a header's first name. pandas and R put row labels below them.
std::size_t unnamed_cells(const TextRow& header);

/// R's write.table starts each row with a quoted label, and gives the labels no cell in the header.
bool lacks_label_cell(const TextRow& header, const TextRow& row);

/// The cells of `header` that are called `name`, ignoring case and surrounding space.
std::vector<std::size_t> cells_named(const TextRow& header, std::string_view name);

/// How many of `names` the row has.
std::size_t count_names(const TextRow& header, const std::vector<std::string>& names);

enum class RowKind : std::uint8_t { data, header, either, needs_more_rows };

/// What the first of `rows` is, given that it holds only numbers and has no header above. pandas
/// writes such headers: 0,1,2 for unnamed columns, and ,2023,2024 above row labels.
/// `is_whole_sample` says that no more rows will be looked at.
RowKind kind_of_first_row(std::span<const TextRow> rows, bool is_whole_sample,
                          std::string_view file);

}  // namespace clyoke::io
