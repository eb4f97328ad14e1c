#pragma once

#include <string>
#include <vector>

#include "io/array/request.h"

namespace clyoke::io {

/// What one buffer takes from a table.
struct Feed {
  std::string buffer;
  /// The user's choice. If it is empty, the buffer takes the column of its own name. X_valid then
  /// tells which of X's values are present, unless the table has such a column.
  std::vector<std::string> columns;
  Scalar type = Scalar::u8;
  bool is_lines = false;
};

struct TableRequest {
  std::vector<Feed> feeds;
  /// The columns that go to the outputs, as far as the table has them. "*" is all.
  std::vector<std::string> passed;
  /// `--input-format`, and how a CSV file's rows are taken.
  std::string format;
  EmptyRows empty_rows = EmptyRows::refuse;
  FirstRow first_row = FirstRow::detect;
};

}  // namespace clyoke::io
