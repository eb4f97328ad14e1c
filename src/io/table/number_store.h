#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "data/meaning.h"
#include "io/table/column_store.h"
#include "io/table/table_request.h"

namespace clyoke::io {

/// A column of numbers, or of lists of them, and where the table's batches hold it.
struct NumberColumn {
  /// Throws ErrorKind::input if the field holds something else. A list whose size is not fixed must
  /// be as long as the table's first, for which this waits.
  NumberColumn(const Field& field, std::size_t column, const Feed& feed, const TableSpool& table,
               const std::string& file);

  std::string name;
  std::size_t index = 0;
  /// The size of each level of lists.
  Shape shape;
  NumberView view;
};

/// Each row holds the values of all the `columns`, in the feed's type. One that is missing is NaN,
/// or else 0 if `may_miss`, or else an error. With `is_presence` they are instead 1, or 0 where
/// missing.
std::unique_ptr<ColumnStore> make_number_store(std::shared_ptr<TableSpool> table,
                                               std::vector<NumberColumn> columns, const Feed& feed,
                                               bool may_miss, bool is_presence);

}  // namespace clyoke::io
