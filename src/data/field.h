#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "data/array.h"
#include "data/number_style.h"

namespace clyoke {

/// How a column's rows are made of those of its children.
enum class Nesting : std::uint8_t {
  none,
  /// A span of the one child's rows. Maps and lists of a fixed size are such too.
  list,
  /// The same row of each child, as in a struct.
  record,
  /// The row of the one child whose index the column holds.
  dictionary,
};

/// What a column is called and will hold, which is known before any of its rows.
struct Field {
  std::string name;
  bool is_text = false;
  Scalar type = Scalar::u8;
  /// For each record.
  std::size_t values = 1;
  /// The dimensions after the first, when the column is saved as an array. Such a row may span
  /// several records, or a record several rows.
  Shape row_shape;
  /// The one record is that whole array, which then has no first dimension.
  bool is_single_record = false;
  /// Empty, or a name for each of the `values`.
  std::vector<std::string> value_names;

  /// As in the ArrowSchema that a table's column came with, where a dictionary has the format of
  /// its indices. The format is empty for other columns.
  std::string format;
  std::string metadata;
  std::int64_t flags = 0;
  Nesting nesting = Nesting::none;
  std::vector<Field> children;
  /// False if a Column cannot hold its type, or that of a child.
  bool is_supported = true;
  /// The text is a cell of a CSV file as it was spelled there, and may stand for a number.
  bool is_cell = false;
  NumberStyle style;

  /// What a header calls value `index` of the `count` on a line of text.
  std::string name_of_value(std::size_t index, std::size_t count) const {
    if (value_names.size() == count) return value_names[index];
    return count == 1 ? name : name + '_' + std::to_string(index);
  }
  std::size_t record_bytes() const { return values * size_of(type); }
};

}  // namespace clyoke
