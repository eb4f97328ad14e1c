#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "io/arrow/plugin.h"

// The members of the plug-in's Library.
namespace clyoke::io::plugin {

std::unique_ptr<ParquetFile> open_parquet(const File& file);
std::unique_ptr<BatchStream> open_ipc_file(const File& file);
std::unique_ptr<BatchStream> open_ipc_stream(const Pipe& pipe);
std::unique_ptr<JsonSchema> infer_json(const JsonBlock& block);

std::unique_ptr<TableWriter> open_parquet_writer(std::shared_ptr<arrow::Schema> schema,
                                                 const Drain& drain);
std::unique_ptr<TableWriter> open_ipc_writer(std::shared_ptr<arrow::Schema> schema,
                                             const Drain& drain, bool is_file);

}  // namespace clyoke::io::plugin
