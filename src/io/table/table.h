#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/array/arrays.h"
#include "io/lines/lines.h"
#include "io/table/column_store.h"
#include "io/table/table_request.h"

namespace clyoke::io {

/// A column that goes to the outputs, and where the table's batches hold it.
struct PassedColumn {
  Field field;
  std::size_t index = 0;
  /// Set for the cells of a CSV file: the type that all of them fit, or nothing for text.
  std::function<std::optional<Scalar>()> find_type;
};

/// A table whose needed columns are being read.
struct Table {
  std::shared_ptr<TableSpool> spool;
  /// For each feed. That of lines is a LineStore.
  std::vector<ArrayInput> inputs;
  std::vector<PassedColumn> passed;
  /// Of all its columns.
  std::vector<std::string> names;
};

/// Opens files in one of Arrow's formats, or else CSV files with a header. Throws MissingColumns if
/// the first lacks a feed's column.
Table open_table(const std::vector<std::string>& paths, const TableRequest& request,
                 const ReadContext& context);

/// The whole of the request's one feed. Throws ErrorKind::input if it exceeds `most_bytes`.
Array read_number_column(const std::string& path, const TableRequest& request,
                         std::uint64_t most_bytes, const ReadContext& context);
Lines read_text_column(const std::string& path, const TableRequest& request,
                       const ReadContext& context);

}  // namespace clyoke::io
