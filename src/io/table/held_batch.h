#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/descriptor.h"
#include "data/record_batch.h"

namespace clyoke::io {

/// A batch of a table that has been read, in memory or else in a file.
class HeldBatch {
 public:
  HeldBatch(RecordBatch batch, std::uint64_t first, std::vector<std::uint64_t> text_before)
      : batch_(std::move(batch)), first_(first), text_before_(std::move(text_before)) {}

  /// The numbers of its rows in the table.
  std::uint64_t first() const { return first_; }
  std::uint64_t end() const { return first_ + rows_; }
  std::uint64_t bytes() const { return bytes_; }
  /// By column, for those that are read as lines: the bytes of the earlier batches' lines.
  std::uint64_t text_before(std::size_t column) const { return text_before_[column]; }

  /// It maps a file's pages for as long as the result lasts.
  Column column(std::size_t index) const;

  /// A copy whose memory is appended to `file`, which has `size` bytes so far.
  HeldBatch moved_to(const std::shared_ptr<const Descriptor>& file, std::uint64_t& size) const;

 private:
  /// In a file, its Bytes have only their sizes.
  RecordBatch batch_;
  std::uint64_t first_;
  std::vector<std::uint64_t> text_before_;
  std::uint64_t rows_ = batch_.rows;
  std::uint64_t bytes_ = batch_.bytes();
  std::shared_ptr<const Descriptor> file_;
  /// Where each column starts in it, and where the last ends.
  std::vector<std::uint64_t> offsets_;
};

/// Consecutive rows of a table that lie in one batch, which this keeps.
struct TablePart {
  std::shared_ptr<const HeldBatch> held;
  std::uint64_t first = 0;
  std::uint64_t rows = 0;

  Column column(std::size_t index) const;
  /// Its share of the batch.
  std::uint64_t bytes() const { return held->bytes() / (held->end() - held->first()) * rows; }
};

/// Plain text, for a column of text, a dictionary of it, or a column that has no values.
Column as_lines(const Column& column);

}  // namespace clyoke::io
