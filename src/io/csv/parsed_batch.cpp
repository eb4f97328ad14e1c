#include "io/csv/parsed_batch.h"

#include <algorithm>
#include <cstring>

namespace clyoke::io {
namespace {

void mark_missing(Column& column, std::uint64_t row, std::uint64_t rows) {
  if (column.valid.size == 0) column.valid = Bytes::owning(std::vector<std::uint8_t>(rows, 1));
  column.valid.writable()[row] = std::byte{0};
}

Column cell_column(const ParsedRows& parsed, std::string_view text, const NumberLayout& layout,
                   std::size_t slot) {
  const std::size_t stride = layout.texts.size();
  std::size_t most_bytes = 0;
  for (std::uint64_t row = 0; row < parsed.rows; ++row)
    most_bytes += parsed.cells[row * stride + slot].length;
  Column column{.values = Bytes::allocate(most_bytes),
                .spans = Bytes::allocate(parsed.rows * sizeof(LineSpan))};
  char* const all = column.values.writable<char>().data();
  const auto spans = column.spans.writable<LineSpan>();
  char* into = all;
  for (std::uint64_t row = 0; row < parsed.rows; ++row) {
    const LineSpan place = parsed.cells[row * stride + slot];
    std::string_view cell = text.substr(place.start, place.length);
    if (layout.is_padded) cell = trim_cell(cell);
    if (cell.empty()) mark_missing(column, row, parsed.rows);
    char* const end = copy_unquoted(cell, into);
    spans[row] = {static_cast<std::uint32_t>(into - all), static_cast<std::uint32_t>(end - into)};
    into = end;
  }
  return column;
}

Column number_column(const ParsedRows& parsed, Scalar type, std::size_t offset,
                     std::size_t stride) {
  Column column{type, 1, Bytes::allocate(parsed.rows * size_of(type))};
  visit_scalar(type, [&]<class Number>(Number) {
    const std::byte* from = parsed.values.data();
    for (Number& value : column.values.writable<Number>()) {
      std::memcpy(&value, from + offset, sizeof value);
      from += stride;
    }
  });
  return column;
}

}  // namespace

RecordBatch batch_of(const ParsedRows& parsed, std::string_view text, const NumberLayout& layout) {
  const std::size_t row_bytes = layout.row_bytes();
  RecordBatch batch{parsed.rows};
  if (!layout.is_table) {
    batch.columns = {
        {Scalar::u8, row_bytes, Bytes::borrowing(parsed.values).part(0, parsed.rows * row_bytes)}};
    return batch;
  }
  for (std::size_t slot = 0; slot < layout.texts.size(); ++slot)
    batch.columns.push_back(cell_column(parsed, text, layout, slot));
  std::size_t offset = 0;
  for (const Scalar type : layout.types) {
    batch.columns.push_back(number_column(parsed, type, offset, row_bytes));
    offset += size_of(type);
  }
  for (const auto& [row, pick] : parsed.missing)
    mark_missing(batch.columns[layout.texts.size() + pick], row, parsed.rows);
  return batch;
}

}  // namespace clyoke::io
