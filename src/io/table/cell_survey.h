#pragma once

#include <memory>
#include <vector>

#include "io/table/table.h"

namespace clyoke::io {

/// Sets `find_type` of the passed columns that are cells. Its first call goes through the whole
/// table for all of them.
void offer_cell_types(Table& table, std::shared_ptr<ThreadPool> pool);

}  // namespace clyoke::io
