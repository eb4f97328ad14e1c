#include <algorithm>
#include <cstring>
#include <utility>

#include "data/rows.h"
#include "io/arrow/table_sink.h"

namespace clyoke::io {
namespace {

constexpr std::uint64_t least_piece_rows = std::uint64_t{1} << 14;
constexpr std::uint64_t most_piece_rows = std::uint64_t{1} << 17;
constexpr std::uint64_t usual_piece_bytes = std::uint64_t{4} << 20;

bool has_named_values(const Field& field) {
  return !field.is_text && field.values > 0 && field.value_names.size() == field.values;
}

Column one_value_of(const Column& column, std::uint64_t rows, std::size_t value) {
  const std::size_t size = size_of(column.type);
  Column single{column.type, 1, Bytes::allocate(rows * size), {}, column.valid};
  for (std::uint64_t row = 0; row < rows; ++row) {
    std::memcpy(single.values.writable().data() + row * size,
                column.values.memory.get() + (row * column.width + value) * size, size);
  }
  return single;
}

}  // namespace

TableRows::TableRows(std::vector<PickedColumn> columns, RowFilter filter,
                     std::shared_ptr<ThreadPool> pool)
    : columns_(std::move(columns)), filter_(std::move(filter)), pool_(std::move(pool)) {
  for (const PickedColumn& column : columns_) {
    if (!has_named_values(column)) {
      fields_.push_back(column);
      continue;
    }
    for (const std::string& name : column.value_names)
      fields_.push_back({name, false, column.type});
  }
}

RecordBatch TableRows::copy_piece(const RecordBatch& batch, std::uint64_t first,
                                  std::uint64_t count) const {
  std::vector<std::uint64_t> kept;
  if (const RowFilter filter = filter_) {
    for (std::uint64_t row = first; row < first + count; ++row) {
      if (filter(batch, row)) kept.push_back(row);
    }
  }
  RecordBatch piece{filter_ ? kept.size() : count};
  for (const PickedColumn& picked : columns_) {
    const Column& all = batch.columns[picked.index];
    Column column = filter_ ? take(all, kept) : slice(all, first, count);
    const bool is_input = !picked.format.empty() && column.values.memory.use_count() > 0;
    const bool is_shared = shares_input_ && is_input && column.spans.size == 0;
    if (!filter_ && !is_shared) column = compact(column);
    if (!has_named_values(picked)) {
      piece.columns.push_back(std::move(column));
      continue;
    }
    for (std::size_t value = 0; value < picked.values; ++value) {
      piece.columns.push_back(one_value_of(column, piece.rows, value));
    }
  }
  return piece;
}

std::uint64_t TableRows::piece_rows_for(const RecordBatch& batch, std::uint64_t rows_in_all) const {
  std::uint64_t bytes = 1;
  for (const PickedColumn& picked : columns_) bytes += own_bytes(batch.columns[picked.index]);
  const std::uint64_t share =
      std::clamp(rows_in_all / pool_->size() + 1, least_piece_rows, most_piece_rows);
  return std::clamp<std::uint64_t>(batch.rows * usual_piece_bytes / bytes, 1, share);
}

void TableRows::copy(std::span<const RecordBatch> batches,
                     const std::function<void(RecordBatch)>& take) const {
  struct Range {
    const RecordBatch* batch;
    std::uint64_t first;
    std::uint64_t count;
  };
  std::uint64_t rows = 0;
  for (const RecordBatch& batch : batches) rows += batch.rows;
  std::vector<Range> ranges;
  for (const RecordBatch& batch : batches) {
    const std::uint64_t step = piece_rows_for(batch, rows);
    for (std::uint64_t first = 0; first < batch.rows; first += step) {
      ranges.push_back({&batch, first, std::min(step, batch.rows - first)});
    }
  }
  std::vector<RecordBatch> pieces;
  for (std::size_t done = 0; done < ranges.size(); done += pieces.size()) {
    pieces.resize(std::min(ranges.size() - done, 2 * pool_->size()));
    pool_->for_each(pieces.size(), [&](std::size_t index) {
      const Range& range = ranges[done + index];
      pieces[index] = copy_piece(*range.batch, range.first, range.count);
    });
    for (RecordBatch& piece : pieces) {
      if (piece.rows > 0) take(std::move(piece));
    }
  }
}

}  // namespace clyoke::io
