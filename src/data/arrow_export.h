#pragma once

#include <span>
#include <string_view>

#include "clyoke/error.h"
#include "data/arrow_abi.h"
#include "data/record_batch.h"

// From record batches to Arrow's C data interface. A column that was imported keeps its type. One
// of clyoke's own with several values in a row becomes a list of that fixed size.
namespace clyoke {

/// For the first bad byte of `text`, which a column or a file was to hold.
Error not_utf8(std::string_view holder, std::string_view text);

/// A struct of the fields.
Owned<ArrowSchema> export_schema(std::span<const Field> fields);

/// The columns must be compact, as in data/rows.h, and the array shares their memory. Throws
/// ErrorKind::output for text that is not UTF-8, which Arrow demands.
Owned<ArrowArray> export_batch(const RecordBatch& batch, std::span<const Field> fields);

}  // namespace clyoke
