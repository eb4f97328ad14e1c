#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/array/request.h"
#include "io/csv/text_columns.h"
#include "io/csv/text_parser.h"
#include "io/store/spool.h"

namespace clyoke::io {

/// The numbers of one text file, parsed in parallel a batch at a time.
class TextArray {
 public:
  /// Reads as far as the first row of numbers.
  TextArray(Stream& stream, const ArrayRequest& request, ColumnOrder& order, ThreadPool& pool);

  /// The values in a row, or 0 if the file has neither rows nor a header that was asked for.
  std::size_t width() const { return layout_.picks.size(); }
  const NumberLayout& layout() const { return layout_; }

  void spool(SpoolWriter& writer);

 private:
  void read_more();
  std::string_view whole_lines() const;
  void parse_batch(SpoolWriter& writer);
  void append(const ParsedRows& piece, SpoolWriter& writer);
  void settle_empty_rows(SpoolWriter& writer);
  void drop(std::size_t bytes);

  Stream& stream_;
  EmptyRows empty_rows_;
  ThreadPool& pool_;
  NumberLayout layout_;
  /// Its first `held_` bytes are read and not yet parsed. They start on line `line_`.
  std::string buffer_;
  std::size_t held_ = 0;
  std::uint64_t line_ = 1;
  bool ended_ = false;
  bool follows_return_ = false;
  /// The empty rows since the last row of data. They are passed over unless another follows.
  EmptyRun pending_;
  std::vector<ParsedRows> pieces_;
};

}  // namespace clyoke::io
