#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/store/byte_store.h"
#include "io/table/table_reader.h"

namespace clyoke::io {

/// Whether the files are Parquet, Arrow or JSON Lines: by `input_format`, or else by the first
/// one's name or, for a plain file, its first bytes. A folder must hold Parquet files. This never
/// loads the plug-in, and takes nothing from a pipe.
bool is_typed_table(const std::vector<std::string>& paths, const std::string& input_format,
                    const ReadContext& context);

bool is_json_lines(const std::vector<std::string>& paths, const std::string& input_format);

/// Such files as one table. Throws ErrorKind::input if their columns differ.
std::unique_ptr<TableReader> open_typed_table(const std::vector<std::string>& paths,
                                              const std::string& input_format,
                                              const ReadContext& context);

}  // namespace clyoke::io
