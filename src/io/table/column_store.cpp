#include "io/table/column_store.h"

#include <algorithm>
#include <cstring>

#include "data/rows.h"

namespace clyoke::io {

std::optional<std::uint64_t> ColumnStore::stated_size() const {
  const auto rows = table_->rows();
  return rows ? std::optional(*rows * row_bytes_) : std::nullopt;
}

Extent ColumnStore::extent() const {
  Extent extent = table_->extent();
  extent.ready *= row_bytes_;
  if (extent.expected) *extent.expected *= row_bytes_;
  return extent;
}

void ColumnStore::read(std::uint64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const std::size_t within = offset % row_bytes_;
    std::size_t size = into.size() - into.size() % row_bytes_;
    if (within > 0 || size == 0) {
      std::vector<std::byte> row(row_bytes_);
      read(offset - within, row);
      size = std::min(row_bytes_ - within, into.size());
      std::memcpy(into.data(), &row[within], size);
    } else {
      for (const TablePart& part : table_->parts(offset / row_bytes_, size / row_bytes_))
        read_rows(part, &into[part.first * row_bytes_ - offset]);
    }
    offset += size;
    into = into.subspan(size);
  }
}

void LineStore::read_rows(const TablePart& part, std::byte* into) const {
  const Column column = as_lines(part.column(column_));
  std::copy_n(column.spans.memory.get(), column.spans.size, into);
}

LinesExtent LineStore::measure(std::uint64_t first, std::uint64_t rows) const {
  if (rows == 0) return {text_bytes()};
  const std::vector<TablePart> parts = table().parts(first, rows);
  const HeldBatch& batch = *parts.front().held;
  LinesExtent lines{batch.text_before(column_) + first - batch.first(), rows};
  const Column earlier = as_lines(slice(batch.column(column_), 0, first - batch.first()));
  for (const LineSpan span : earlier.spans.view<LineSpan>()) lines.first_byte += span.length;
  for (const TablePart& part : parts) {
    const Column column = as_lines(part.column(column_));
    for (const LineSpan span : column.spans.view<LineSpan>()) {
      lines.bytes += span.length;
      lines.longest = std::max<std::uint64_t>(lines.longest, span.length);
    }
  }
  return lines;
}

void LineStore::copy(std::uint64_t first, std::span<LineSpan> spans, std::uint32_t start,
                     std::byte* text, ThreadPool& pool) const {
  read(first * sizeof(LineSpan), std::as_writable_bytes(spans));
  std::uint32_t next = start;
  for (LineSpan& span : spans) {
    span.start = next;
    next += span.length + 1;
  }
  constexpr std::uint64_t piece_rows = 8192;
  pool.for_each((spans.size() + piece_rows - 1) / piece_rows, [&](std::size_t piece) {
    const std::uint64_t begin = piece * piece_rows;
    std::byte* into = text + (spans[begin].start - start);
    for (const TablePart& part :
         table().parts(first + begin, std::min(piece_rows, spans.size() - begin))) {
      const Column column = as_lines(part.column(column_));
      for (std::uint64_t row = 0; row < part.rows; ++row) {
        const auto line = std::as_bytes(std::span(column.text(row)));
        into = std::copy_n(line.data(), line.size(), into);
        *into++ = std::byte{'\n'};
      }
    }
  });
}

void LineStore::copy_before(std::uint64_t row, std::span<std::byte> text, ThreadPool& pool) const {
  if (text.empty()) return;
  // Each line has at least its line feed.
  std::vector<LineSpan> spans(std::min<std::uint64_t>(row, text.size()));
  std::vector<std::byte> all(measure(row - spans.size(), spans.size()).bytes);
  copy(row - spans.size(), spans, 0, all.data(), pool);
  std::ranges::copy(std::span(all).last(text.size()), text.begin());
}

}  // namespace clyoke::io
