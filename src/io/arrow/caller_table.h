#pragma once

#include <memory>
#include <string>

#include "clyoke/table.h"
#include "io/arrow/table_sink.h"
#include "io/store/byte_store.h"
#include "io/table/table_reader.h"

// Tables that the library's caller gives and gets. They need no plug-in.
namespace clyoke::io {

/// Takes over the stream, and leaves it marked as released. A failure to give its schema is thrown
/// as ErrorKind::input.
TableBatches batches_of(ArrowArrayStream& stream);

/// Whether `path` stands for such an input.
bool is_caller_table(const std::string& path, const ReadContext& context);
std::unique_ptr<TableReader> open_caller_table(const std::string& path, const ReadContext& context);

/// Hands over all the rows at the end, or else `in_pieces` as they come, and at least once.
std::unique_ptr<Sink> make_caller_table_sink(TableReceiver receiver, bool in_pieces,
                                             TableRows rows);

}  // namespace clyoke::io
