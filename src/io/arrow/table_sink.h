#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "data/table_format.h"
#include "io/sink.h"

namespace clyoke::io {

/// A dictionary's entries do not count, since many batches share them.
inline std::uint64_t own_bytes(const Column& column) {
  return column.nesting == Nesting::dictionary ? column.values.size : column.bytes();
}

/// Takes what a table is to hold out of the batches of results.
class TableRows {
 public:
  /// Values that have names become columns of their own.
  TableRows(std::vector<PickedColumn> columns, RowFilter filter, std::shared_ptr<ThreadPool> pool);

  const std::vector<Field>& fields() const { return fields_; }
  /// Lets the batches share numbers with the table that was read, for as long as the run lasts.
  void share_input() { shares_input_ = true; }
  /// Calls `take` with the rows that the filter keeps, in order, as compact batches of their own.
  void copy(std::span<const RecordBatch> batches,
            const std::function<void(RecordBatch)>& take) const;

 private:
  std::uint64_t piece_rows_for(const RecordBatch& batch, std::uint64_t rows_in_all) const;
  RecordBatch copy_piece(const RecordBatch& batch, std::uint64_t first, std::uint64_t count) const;

  std::vector<PickedColumn> columns_;
  std::vector<Field> fields_;
  RowFilter filter_;
  std::shared_ptr<ThreadPool> pool_;
  bool shares_input_ = false;
};

/// Writes Parquet or Arrow, encoding several row groups at once.
std::unique_ptr<Sink> make_table_sink(OutputFile& file, TableFormat format, TableRows rows,
                                      std::size_t threads);

std::unique_ptr<Sink> make_json_sink(OutputFile& file, TableRows rows, std::size_t threads);

}  // namespace clyoke::io
