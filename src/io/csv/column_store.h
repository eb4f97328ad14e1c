#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "io/store/byte_store.h"

namespace clyoke::io {

/// A store for each field of the records in `rows`, where the fields have `sizes` bytes. A record
/// is held until all of them have released it.
std::vector<std::unique_ptr<ByteStore>> split_columns(std::unique_ptr<ByteStore> rows,
                                                      const std::vector<std::size_t>& sizes);

}  // namespace clyoke::io
