#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/record_batch.h"
#include "io/journal/checkpoint.h"

// A record batch as the fields of a checkpoint whose names begin with `prefix`.
namespace clyoke::io {

/// The checkpoint shares the batch's memory, which must be owned.
void save_rows(Checkpoint& checkpoint, const std::string& prefix, const RecordBatch& batch);

/// Columns for which `is_held` is false are left empty.
RecordBatch restore_rows(const Checkpoint& checkpoint, const std::string& prefix,
                         std::uint64_t rows, const std::vector<bool>& is_held);

}  // namespace clyoke::io
