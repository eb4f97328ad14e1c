#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/store/byte_store.h"
#include "io/table/table_reader.h"
#include "io/table/table_request.h"

namespace clyoke::io {

/// Text files as one table of cells, whose header is the line that has all the `names`. Waits for
/// that line. Throws MissingColumns if the first file has none.
std::unique_ptr<TableReader> open_csv_table(const std::vector<std::string>& paths,
                                            const std::vector<std::string>& names,
                                            const TableRequest& request,
                                            const ReadContext& context);

}  // namespace clyoke::io
