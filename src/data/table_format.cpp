#include "data/table_format.h"

#include <string>

#include "data/array.h"

namespace clyoke {

std::optional<TableFormat> table_format_named(std::string_view name) {
  if (name == "parquet") return TableFormat::parquet;
  if (name == "arrow") return TableFormat::arrow;
  if (name == "arrows") return TableFormat::arrow_stream;
  if (name == "jsonl") return TableFormat::json_lines;
  return std::nullopt;
}

std::optional<TableFormat> table_format_of_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".pq" || extension == ".parq") return TableFormat::parquet;
  if (extension == ".feather" || extension == ".ipc") return TableFormat::arrow;
  if (extension == ".ndjson") return TableFormat::json_lines;
  return extension.empty() ? std::nullopt : table_format_named(extension.substr(1));
}

}  // namespace clyoke
