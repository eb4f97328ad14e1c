#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clyoke/error.h"
#include "data/array.h"

namespace clyoke::io {

/// What becomes of a row of text that could be spacing or missing data.
enum class EmptyRows : std::uint8_t { refuse, skip, missing };

/// How a first row that holds numbers is taken.
enum class FirstRow : std::uint8_t { detect, data, header, header_if_in_doubt };

/// These read the value of `--empty-rows` or `--first-row`, which is empty if it is not given.
inline std::optional<EmptyRows> empty_rows_named(std::string_view name) {
  if (name == "skip") return EmptyRows::skip;
  if (name == "missing") return EmptyRows::missing;
  return name.empty() ? std::optional(EmptyRows::refuse) : std::nullopt;
}

inline std::optional<FirstRow> first_row_named(std::string_view name) {
  if (name == "header") return FirstRow::header;
  if (name == "data") return FirstRow::data;
  return name.empty() ? std::optional(FirstRow::detect) : std::nullopt;
}

/// A file has no header with some of the columns that were asked for.
struct MissingColumns : Error {
  MissingColumns(const std::string& message, std::vector<std::string> names)
      : Error(ErrorKind::input, message), columns(std::move(names)) {}

  std::vector<std::string> columns;
};

/// What a buffer asks of an array file.
struct ArrayRequest {
  /// Values are converted to this. One that it cannot hold is an error that says where.
  Scalar type = Scalar::f32;
  /// Overrides the extension.
  std::optional<ArrayFormat> format;
  /// Picks and orders the columns of a text file by header name. Empty takes them all.
  std::vector<std::string> columns;
  EmptyRows empty_rows = EmptyRows::refuse;
  FirstRow first_row = FirstRow::detect;
  /// Without `columns`, it takes just the column of this name if another column holds text.
  std::string own_name;
  /// The file needs a header, and the `columns` may hold text.
  bool is_table = false;
  /// A large array of the caller's may stay where it is.
  bool may_share = false;
};

}  // namespace clyoke::io
