#pragma once

#include <string>
#include <vector>

#include "data/record_batch.h"

namespace clyoke::io {

/// The files of a table, and the columns that folders such as year=2024/ stand for.
struct ParquetFiles {
  std::vector<std::string> paths;
  std::vector<Field> partition_fields;
  /// Those columns, with a row for each file.
  std::vector<Column> partition_values;
};

bool has_parquet_signature(const std::string& path);

/// Each folder gives way to the files in and below it, with numbers in their names in numeric
/// order. Names that begin with . or _ are left out, as are files of other kinds.
ParquetFiles list_parquet_files(const std::vector<std::string>& paths);

}  // namespace clyoke::io
