#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "io/graph/layout.h"

namespace clyoke::io {

/// How many of an edge's two ends the row names, as with `from` and `to`.
int count_named_ends(const TextRow& header);

/// Whether the names from `first` on only count the columns, as R's V1, V2 and pandas' 0, 1 do.
bool only_numbers_columns(const TextRow& header, std::size_t first);

/// Sets the layout's source, target and weight by a header whose cells before `first` stand over
/// row labels. `edges` are the first rows below it. Throws if it leaves the ends in doubt.
void pick_columns_by_name(const TextRow& header, std::size_t first, std::span<const TextRow> edges,
                          std::string_view name, GraphLayout& layout);

}  // namespace clyoke::io
