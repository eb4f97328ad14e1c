#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/array.h"
#include "data/field.h"

// Records in memory, column by column as in Apache Arrow. A source gives a batch, a device turns it
// into another, and sinks and reducers take that. Copies of a batch share its memory.
namespace clyoke {

/// For each row, `width` numbers of one type, a text that lies anywhere in `values`, or what
/// `nesting` says. A type without a Scalar, such as a decimal, is held as its bytes.
struct Column {
  Scalar type = Scalar::u8;
  std::size_t width = 1;
  Bytes values;
  /// A LineSpan for each row of text, or of a list, where it counts the child's rows.
  Bytes spans;
  /// A byte for each row, which is 0 if its value is missing. It may be empty if none is.
  Bytes valid;
  Nesting nesting = Nesting::none;
  std::vector<Column> children;

  bool is_text() const { return spans.size > 0 && nesting == Nesting::none; }
  bool has_value(std::size_t row) const {
    return valid.size == 0 || valid.view<std::uint8_t>()[row] != 0;
  }
  std::uint64_t bytes() const {
    std::uint64_t sum = values.size + spans.size + valid.size;
    for (const Column& child : children) sum += child.bytes();
    return sum;
  }
  std::string_view text(std::size_t row) const {
    const LineSpan span = spans.view<LineSpan>()[row];
    return {values.view<char>().data() + span.start, span.length};
  }
};

/// Returns where `text` now lies in `all`.
inline LineSpan append_text(std::string& all, std::string_view text) {
  const auto start = static_cast<std::uint32_t>(all.size());
  all += text;
  return {start, static_cast<std::uint32_t>(text.size())};
}

inline Column text_column(const std::vector<std::string>& rows) {
  std::string all;
  std::vector<LineSpan> spans;
  spans.reserve(rows.size());
  for (const std::string& text : rows) spans.push_back(append_text(all, text));
  return {.values = Bytes::owning(std::move(all)), .spans = Bytes::owning(std::move(spans))};
}

/// Consecutive records. A column that nothing reads is left empty, so the others keep their places.
struct RecordBatch {
  std::uint64_t rows = 0;
  std::vector<Column> columns;

  std::uint64_t bytes() const {
    std::uint64_t sum = 0;
    for (const Column& column : columns) sum += column.bytes();
    return sum;
  }
};

}  // namespace clyoke
