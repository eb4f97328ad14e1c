#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "data/record_batch.h"
#include "io/csv/text_parser.h"
#include "io/file/stream.h"

namespace clyoke::io {

/// Reads one text file as batches, which it parses in parallel.
class TextReader {
 public:
  /// Reads as far as it takes to know the layout.
  TextReader(Stream& stream, const ArrayRequest& request, ThreadPool& pool);

  /// What is picked may be changed before the first batch.
  NumberLayout& layout() { return layout_; }

  /// As `batch_of` gives them. Nothing at the end.
  std::optional<RecordBatch> next();
  /// Those that are parsed, and not yet given.
  std::uint64_t rows_ahead() const {
    std::uint64_t rows = 0;
    for (const RecordBatch& batch : ready_) rows += batch.rows;
    return rows;
  }

 private:
  struct Piece {
    ParsedRows parsed;
    RecordBatch batch;
  };

  void read_more();
  std::string_view whole_lines() const;
  void parse_batch();
  void append(const Piece& piece);
  void settle_empty_rows();
  void drop(std::size_t bytes);

  Stream& stream_;
  const EmptyRows empty_rows_;
  ThreadPool& pool_;
  NumberLayout layout_;
  /// Its first `held_` bytes are read and not yet parsed. They start on line `line_`.
  std::string buffer_;
  std::size_t held_ = 0;
  std::uint64_t line_ = 1;
  bool ended_ = false;
  bool has_fresh_text_ = true;
  bool follows_return_ = false;
  /// The empty rows since the last row of data. They are passed over unless another follows.
  EmptyRun pending_;
  std::vector<Piece> pieces_;
  std::deque<RecordBatch> ready_;
};

}  // namespace clyoke::io
