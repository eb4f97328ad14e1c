#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "data/table_format.h"
#include "io/sink.h"

namespace clyoke::io {

/// Takes what a table is to hold out of the batches of results.
class TableRows {
 public:
  /// Values that have names become columns of their own.
  TableRows(std::vector<PickedColumn> columns, RowFilter filter, std::shared_ptr<ThreadPool> pool);

  const std::vector<Field>& fields() const { return fields_; }
  /// Calls `take` with the rows that the filter keeps, in order, as compact batches of their own.
  void copy(const RecordBatch& batch, const std::function<void(RecordBatch)>& take) const;

 private:
  RecordBatch copy_piece(const RecordBatch& batch, std::uint64_t first, std::uint64_t count) const;

  std::vector<PickedColumn> columns_;
  std::vector<Field> fields_;
  RowFilter filter_;
  std::shared_ptr<ThreadPool> pool_;
};

/// Writes Parquet or Arrow, encoding several row groups at once.
std::unique_ptr<Sink> make_table_sink(OutputFile& file, TableFormat format, TableRows rows,
                                      std::size_t threads);

}  // namespace clyoke::io
