#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace clyoke {

/// The formats whose columns have names and types.
enum class TableFormat : std::uint8_t { parquet, arrow, arrow_stream, json_lines };

/// As `--input-format` and `--output-format` name it: parquet, arrow, arrows or jsonl.
std::optional<TableFormat> table_format_named(std::string_view name);

/// In any letter case.
std::optional<TableFormat> table_format_of_extension(std::string_view path);

}  // namespace clyoke
