#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "io/csv/rows.h"

namespace clyoke::io {

enum class RowKind : std::uint8_t { data, header, either, needs_more_rows };

/// What the first of `rows` is, given that it holds only numbers and has no header above. pandas
/// writes such headers: 0,1,2 for unnamed columns, and ,2023,2024 above row labels.
/// `is_whole_sample` says that no more rows will be looked at.
RowKind kind_of_first_row(std::span<const TextRow> rows, bool is_whole_sample,
                          std::string_view file);

}  // namespace clyoke::io
