#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "clyoke/array.h"
#include "clyoke/arrow_abi.h"

// Tables in memory, in Apache Arrow's C data and stream interfaces. They need no Arrow library.
namespace clyoke {

/// A table that comes a batch of rows at a time.
struct TableBatches {
  /// A struct, whose children are the columns.
  std::shared_ptr<const ArrowSchema> schema;
  /// Gives a valid array of that type, or null at the end. One thread calls it, and any thread may
  /// drop the array, even after the run has ended.
  std::function<std::shared_ptr<const ArrowArray>()> next;
};

/// Results as the columns of a table. Copies share its memory, which never changes.
struct ResultTable {
  std::vector<std::string> names;
  std::uint64_t rows = 0;
  /// Fills in a new stream of all the rows, which the caller must release.
  std::function<void(ArrowArrayStream*)> export_to;
  /// A copy of one column. Throws ErrorKind::arguments if an array cannot hold it.
  std::function<ResultArray(std::size_t column)> array;
};

/// Called by one thread of the run at a time. An exception fails the run.
using TableReceiver = std::function<void(ResultTable)>;

}  // namespace clyoke
