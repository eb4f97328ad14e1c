#pragma once

#include <functional>

#include "io/csv/text_layout.h"
#include "io/store/spool.h"

namespace clyoke::io {

/// Writes the numbers of one text file, parsed in parallel a batch at a time. Before any row,
/// `on_layout` sees what the file's head has shown, and may reorder the picks.
void spool_text(Stream& stream, const ArrayRequest& request, ThreadPool& pool, SpoolWriter& writer,
                const std::function<void(NumberLayout&)>& on_layout);

}  // namespace clyoke::io
