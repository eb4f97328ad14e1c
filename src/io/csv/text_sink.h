#pragma once

#include <functional>
#include <memory>

#include "base/thread_pool.h"
#include "io/file/output_file.h"
#include "io/sink.h"

namespace clyoke::io {

/// Says whether to keep a row. One thread at a time uses it.
using RowFilter = std::function<bool(const Rows&, std::uint64_t row)>;

struct TextLayout {
  /// Commas and a spreadsheet's quoting, rather than tabs.
  bool is_csv = false;
  bool header = false;
  /// More than 1 where each record is a single value of a larger row.
  std::uint64_t records_per_line = 1;
  /// Makes a filter for each thread. Without it, every row is kept.
  std::function<RowFilter()> make_filter;
};

/// Writes the `picked` columns as lines of text, formatting them in parallel.
std::unique_ptr<Sink> make_text_sink(OutputFile& file, const std::vector<Column>& columns,
                                     const std::vector<std::size_t>& picked, TextLayout layout,
                                     std::shared_ptr<ThreadPool> pool);

}  // namespace clyoke::io
