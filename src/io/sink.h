#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/array.h"

namespace clyoke::io {

/// One of a run's results: a row of numbers, or a line of text, for each record.
struct Column {
  std::string name;
  bool is_text = false;
  Scalar type = Scalar::u8;
  /// For each record.
  std::size_t values = 1;
  /// The dimensions after the first, when the column is saved as an array. Such a row may span
  /// several records, or a record several rows.
  Shape row_shape;
  /// Empty, or a name for each of the `values`.
  std::vector<std::string> value_names;

  /// What a header calls value `index` of the `count` on a line of text.
  std::string name_of_value(std::size_t index, std::size_t count) const {
    if (value_names.size() == count) return value_names[index];
    return count == 1 ? name : name + '_' + std::to_string(index);
  }
  std::size_t record_bytes() const { return values * size_of(type); }
};

/// Where some rows of a column lie. Only text has spans.
struct Cells {
  const std::byte* bytes = nullptr;
  const LineSpan* spans = nullptr;

  std::string_view text(std::size_t row) const {
    return {reinterpret_cast<const char*>(bytes) + spans[row].start, spans[row].length};
  }
};

/// Consecutive rows, with the cells of each column that some sink reads.
struct Rows {
  std::uint64_t count = 0;
  std::vector<Cells> columns;
};

/// Writes rows to a file in some format.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(const Rows& rows) = 0;
  /// Called first if the file holds what a stopped run wrote for that many records.
  virtual void go_on_after(std::uint64_t /*records*/) {}
  /// Called once, after the last rows.
  virtual void finish() = 0;
};

}  // namespace clyoke::io
