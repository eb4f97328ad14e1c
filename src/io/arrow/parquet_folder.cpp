#include "io/arrow/parquet_folder.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "data/arrow_abi.h"
#include "data/table_format.h"
#include "io/file/input_file.h"
#include "io/file/partial_file.h"

namespace clyoke::io {
namespace {

namespace fs = std::filesystem;

/// The NAME=VALUE folders on the way to a file.
using Partition = std::vector<std::pair<std::string, std::string>>;

/// Hive, Spark and pyarrow write the first, and DuckDB the second.
bool stands_for_null(std::string_view value) {
  return value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL";
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char letter = 0;
    const char* const digits = text.data() + i + 1;
    const bool is_coded = text[i] == '%' && i + 2 < text.size() &&
                          std::from_chars(digits, digits + 2, letter, 16).ptr == digits + 2;
    plain += is_coded ? static_cast<char>(letter) : text[i];
    if (is_coded) i += 2;
  }
  return plain;
}

/// Only if it is spelled as an integer is, so that 007 stays text.
std::optional<std::int64_t> partition_integer(const std::string& text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

void add_folder(const fs::path& folder, const Partition& partition, ParquetFiles& files,
                std::vector<Partition>& partitions) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) refuse_input(folder.string(), "cannot be listed: {}", error.message());
  std::ranges::sort(entries, [](const fs::path& one, const fs::path& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
  });
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    const std::size_t equals = name.find('=');
    if (name.starts_with('.') || (name.starts_with('_') && equals == name.npos)) continue;
    // An unfinished output of this very run may lie here.
    if (name.ends_with(PartialFile::suffix)) continue;
    if (fs::is_directory(entry, error)) {
      Partition inner = partition;
      if (equals != name.npos) {
        inner.emplace_back(percent_decoded(name.substr(0, equals)),
                           percent_decoded(name.substr(equals + 1)));
      }
      add_folder(entry, inner, files, partitions);
    } else if (table_format_of_extension(name) == TableFormat::parquet ||
               has_parquet_signature(entry)) {
      files.paths.push_back(entry);
      partitions.push_back(partition);
    }
  }
}

void add_partition_column(const std::vector<Partition>& partitions, std::size_t level,
                          ParquetFiles& files) {
  std::vector<std::string> texts;
  std::vector<std::int64_t> numbers;
  std::vector<std::uint8_t> valid;
  for (const Partition& partition : partitions) {
    const std::string& value = partition[level].second;
    valid.push_back(stands_for_null(value) ? 0 : 1);
    texts.push_back(valid.back() != 0 ? value : "");
    if (const auto number = partition_integer(valid.back() != 0 ? value : "0")) {
      numbers.push_back(*number);
    }
  }
  const bool is_text = numbers.size() < texts.size();
  Column column = is_text ? text_column(texts) : Column{Scalar::i64, 1, Bytes::owning(numbers)};
  if (std::ranges::count(valid, 0) > 0) column.valid = Bytes::owning(std::move(valid));
  files.partition_fields.push_back({.name = partitions.front()[level].first,
                                    .is_text = is_text,
                                    .type = column.type,
                                    .format = is_text ? "u" : "l",
                                    .flags = ARROW_FLAG_NULLABLE});
  files.partition_values.push_back(std::move(column));
}

}  // namespace

bool has_parquet_signature(const std::string& path) {
  // A page's header comes next, with a byte that no text has.
  return first_bytes(path, 5) == "PAR1\x15";
}

ParquetFiles list_parquet_files(const std::vector<std::string>& paths) {
  ParquetFiles files;
  std::vector<Partition> partitions;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      files.paths.push_back(path);
      partitions.emplace_back();
      continue;
    }
    const std::size_t before = files.paths.size();
    add_folder(path, {}, files, partitions);
    if (files.paths.size() == before) refuse_input(path, "is a folder, and holds no Parquet file");
  }
  for (std::size_t i = 1; i < partitions.size(); ++i) {
    const auto name = &Partition::value_type::first;
    if (std::ranges::equal(partitions[i], partitions.front(), {}, name, name)) continue;
    refuse_input(files.paths[i], "its NAME=VALUE folders have other names than those of {}",
                 files.paths.front());
  }
  for (std::size_t level = 0; level < partitions.front().size(); ++level) {
    add_partition_column(partitions, level, files);
  }
  return files;
}

}  // namespace clyoke::io
