#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/record_batch.h"

namespace clyoke::io {

/// Reads a table whose columns have names and types, once and in order.
class TableReader {
 public:
  virtual ~TableReader() = default;

  virtual const std::vector<Field>& fields() const = 0;
  /// If the files state it.
  virtual std::optional<std::uint64_t> rows() const { return {}; }

  /// A table of text adds a field that has a column's cells as numbers, and returns its index.
  virtual std::size_t as_numbers(std::size_t column, Scalar /*type*/, bool /*may_miss*/) {
    return column;
  }
  /// Says which of the fields to read, in ascending order. It is called once, before `next`.
  virtual void select(const std::vector<std::size_t>& columns) = 0;
  /// Passes over at most that many rows, where that takes no reading, and says how many. It is
  /// called before `next`.
  virtual std::uint64_t skip(std::uint64_t /*rows*/) { return 0; }
  /// The next rows of the selected columns, or nothing at the end.
  virtual std::optional<RecordBatch> next() = 0;
  /// How much of its files the rows so far take, or 0 if that is not known.
  virtual double share_read() const { return 0; }
  /// Its file, and its number there from 1, for a row that `next` has given. From any thread.
  virtual std::string describe_row(std::uint64_t row) const = 0;
  /// From another thread. Makes a `next` that waits for a pipe throw.
  virtual void stop() {}
};

}  // namespace clyoke::io
