#include <arrow/c/bridge.h>
#include <arrow/type.h>

#include <string_view>
#include <utility>

#include "arrow_plugin/call.h"
#include "arrow_plugin/formats.h"

namespace clyoke::io::plugin {
namespace {

std::unique_ptr<TableWriter> open_writer(Container container, Owned<ArrowSchema> columns,
                                         const Drain& drain) {
  return Call::writing(drain.name)([&] {
    auto schema = check(arrow::ImportSchema(columns.get()));
    if (container == Container::parquet) return open_parquet_writer(std::move(schema), drain);
    return open_ipc_writer(std::move(schema), drain, container == Container::ipc_file);
  });
}

constexpr Library functions = {open_parquet, open_ipc_file, open_ipc_stream, infer_json,
                               open_writer};

}  // namespace
}  // namespace clyoke::io::plugin

const clyoke::io::plugin::Library* clyoke_arrow_library(const char* version) {
  return version == std::string_view(CLYOKE_VERSION) ? &clyoke::io::plugin::functions : nullptr;
}
