#pragma once

#include <span>

#include "data/arrow_abi.h"
#include "data/record_batch.h"

// From Arrow's C data interface to record batches.
namespace clyoke {

/// A table's schema gives a record, whose children are its columns.
Field import_field(const ArrowSchema& schema);

/// Takes over a valid struct `array` whose children are the `fields`, all of them supported. The
/// batch shares its memory where the layouts agree, and releases it. A missing text or list is
/// empty. Throws ErrorKind::input if a column has more text than a span can count.
RecordBatch import_batch(ArrowArray&& array, std::span<const Field> fields);

}  // namespace clyoke
