#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "clyoke/run_options.h"
#include "io/sink.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

/// Gives a column to the library's caller as an array. `records` is its length, if that is known
/// and no `filter` shortens it.
std::unique_ptr<Sink> make_array_sink(const ArrayOutput& output, PickedColumn column,
                                      std::optional<std::uint64_t> records, bool is_streamed,
                                      RowFilter filter, const ReadContext& context);

}  // namespace clyoke::io
