#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/store/byte_store.h"
#include "io/table/table_spool.h"

// A table's columns as the stores that a kernel's buffers are read from.
namespace clyoke::io {

/// Each of the table's rows as `row_bytes` of a store.
class ColumnStore : public ByteStore {
 public:
  ColumnStore(std::shared_ptr<TableSpool> table, std::size_t row_bytes)
      : table_(std::move(table)), row_bytes_(row_bytes), reader_(table_->add_reader()) {}

  bool is_spooled() const override { return true; }
  std::optional<std::uint64_t> stated_size() const override;
  Extent extent() const override;
  void read(std::uint64_t offset, std::span<std::byte> into) const override;
  void release_before(std::uint64_t offset) override {
    table_->release_before(reader_, offset / row_bytes_);
  }
  void demand(std::uint64_t offset) override {
    table_->demand((offset + row_bytes_ - 1) / row_bytes_);
  }
  void wait_beyond(std::uint64_t ready) const override { table_->wait_beyond(ready / row_bytes_); }
  void keep_up_to(std::uint64_t bytes) override { table_->keep_up_to(bytes); }
  void keep_all() override { table_->keep_all(); }

 protected:
  const TableSpool& table() const { return *table_; }

 private:
  virtual void read_rows(const TablePart& part, std::byte* into) const = 0;

  std::shared_ptr<TableSpool> table_;
  std::size_t row_bytes_;
  std::size_t reader_;
};

/// Where some rows' lines lie, in the text that has each row of the column with a line feed.
struct LinesExtent {
  std::uint64_t first_byte = 0;
  std::uint64_t bytes = 0;
  std::uint64_t longest = 0;
};

/// A column of text as lines. Its bytes as a store are the rows' spans in their batches.
class LineStore final : public ColumnStore {
 public:
  LineStore(std::shared_ptr<TableSpool> table, std::size_t column)
      : ColumnStore(std::move(table), sizeof(LineSpan)), column_(column) {}

  /// Of the rows that are ready.
  std::uint64_t text_bytes() const { return table().text_bytes(column_); }
  LinesExtent measure(std::uint64_t first, std::uint64_t rows) const;
  /// Copies as many rows as there are `spans`, the first of which starts at `start`.
  void copy(std::uint64_t first, std::span<LineSpan> spans, std::uint32_t start, std::byte* text,
            ThreadPool& pool) const;
  /// Fills `text` with what comes just before that row.
  void copy_before(std::uint64_t row, std::span<std::byte> text, ThreadPool& pool) const;

 private:
  void read_rows(const TablePart& part, std::byte* into) const override;

  std::size_t column_;
};

}  // namespace clyoke::io
