#include "io/arrow/open_table.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string_view>

#include "data/array.h"
#include "data/table_format.h"
#include "io/arrow/caller_table.h"
#include "io/arrow/file_table.h"
#include "io/arrow/parquet_folder.h"
#include "io/file/unpack.h"

namespace clyoke::io {
namespace {

std::optional<TableFormat> format_of_signature(const std::string& path) {
  if (has_parquet_signature(path)) return TableFormat::parquet;
  if (first_bytes(path, arrow_file_magic.size()) == arrow_file_magic) return TableFormat::arrow;
  return std::nullopt;
}

std::optional<TableFormat> format_of_table(const std::vector<std::string>& paths,
                                           const std::string& input_format) {
  if (paths.empty()) return std::nullopt;
  if (!input_format.empty()) return table_format_named(input_format);
  const std::string& path = paths.front();
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return TableFormat::parquet;
  const std::string_view name = without_archive_extension(path);
  if (const auto format = table_format_of_extension(name)) return format;
  return format_of_extension(name) == ArrayFormat::raw ? std::nullopt : format_of_signature(path);
}

}  // namespace

bool is_typed_table(const std::vector<std::string>& paths, const std::string& input_format,
                    const ReadContext& context) {
  if (std::ranges::any_of(paths, [&](auto& path) { return is_caller_table(path, context); }))
    return true;
  const bool is_memory = !paths.empty() && context.borrowed_buffers.contains(paths.front());
  return !(is_memory && input_format.empty()) && format_of_table(paths, input_format).has_value();
}

bool is_json_lines(const std::vector<std::string>& paths, const std::string& input_format) {
  return format_of_table(paths, input_format) == TableFormat::json_lines;
}

std::unique_ptr<TableReader> open_typed_table(const std::vector<std::string>& paths,
                                              const std::string& input_format,
                                              const ReadContext& context) {
  for (const std::string& path : paths) {
    if (!is_caller_table(path, context)) continue;
    if (paths.size() > 1) refuse_input(path, "must be the only input of its buffers");
    return open_caller_table(path, context);
  }
  const TableFormat format = format_of_table(paths, input_format).value();
  if (format == TableFormat::parquet) return open_parquet_table(paths, context);
  if (format == TableFormat::json_lines) return open_json_table(paths, context);
  return open_ipc_table(paths, context);
}

}  // namespace clyoke::io
