#pragma once

#include <cstdint>
#include <span>

#include "data/record_batch.h"

// Picks rows of columns of any type. An empty column stays empty.
//
// All but `slice` give a compact column: its memory is its own, apart from a dictionary's entries,
// and its spans follow each other from 0. They throw ErrorKind::input if its text outgrows a span.
namespace clyoke {

/// Shares the memory.
Column slice(const Column& column, std::uint64_t first, std::uint64_t count);
RecordBatch slice(const RecordBatch& batch, std::uint64_t first, std::uint64_t count);

/// In any order, and with repeats.
Column take(const Column& column, std::span<const std::uint64_t> rows);
RecordBatch take(const RecordBatch& batch, std::span<const std::uint64_t> rows);

/// The parts' columns are of the same types. Dictionaries that differ are merged.
Column concatenate(std::span<const Column> parts);
RecordBatch concatenate(std::span<const RecordBatch> parts);

inline Column compact(const Column& column) {
  return concatenate({&column, 1});
}

/// 0 for an empty column.
std::uint64_t rows_in(const Column& column);

/// Which of a dictionary's entries a row that is not missing holds.
std::uint64_t entry_of(const Column& dictionary, std::uint64_t row);

/// A dictionary's rows as a column like its entries. Text shares their memory.
Column decode(const Column& dictionary);

}  // namespace clyoke
