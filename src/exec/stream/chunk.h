#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "data/record_batch.h"
#include "device/queue.h"
#include "io/lines/lines.h"
#include "io/table/held_batch.h"
#include "job/binding.h"
#include "schedule/types.h"

namespace clyoke::exec {

/// In the source's unit: bytes for lines, and records otherwise.
using schedule::Range;

/// How far a stream has come.
struct Position {
  std::uint64_t units = 0;
  std::uint64_t records = 0;
  /// Of the streamed outputs.
  std::uint64_t rows = 0;
};

/// What the sizes of a chunk's buffers depend on.
struct ChunkSize {
  std::uint64_t count = 0;
  /// For all the inputs of lines: their size with their line ends, and the longest.
  std::uint64_t text_bytes = 0;
  std::uint64_t longest = 0;

  bool operator==(const ChunkSize&) const = default;
};

/// The part of a buffer that a chunk holds, in rows or in bytes.
struct Portion {
  std::uint64_t first = 0;
  std::uint64_t size = 0;
  /// The buffer's own size, if that is known yet.
  std::optional<std::uint64_t> in_all;
};

/// The text that a chunk holds of one input of lines.
struct ChunkText {
  Portion bytes;
  /// What a span that starts at the first of those holds.
  std::uint64_t span_base = 0;
  std::uint64_t longest = 0;
};

/// One attempt's copy of a range: its input once loaded, and its results once run.
struct Chunk {
  /// It may end sooner than the range that was dispatched, if that proved too much for the device.
  Range range;
  ChunkSize size;
  /// As in job::ChunkPlace. Lines have them only if the cut needs them.
  std::uint64_t first = 0;
  std::uint64_t following = 0;
  /// Of each input with its halo, by the buffer's index.
  std::vector<Portion> rows;
  std::vector<ChunkText> texts;
  /// The files that begin in it, by offset in its text.
  std::vector<io::FileStart> files;
  /// Both have their columns where `column_of` says. An input includes its halo. The results are
  /// the outputs and the chunk's copy of each total, as plain bytes until `result_columns`.
  RecordBatch inputs;
  RecordBatch results;
  /// Its rows of the table's columns that go to the outputs. It gets them as it is committed.
  std::vector<io::TablePart> passed;
  /// The device's time that it took, and whether other runs wanted the device too.
  double device_seconds = 0;
  bool was_shared = false;
  /// Its inputs and results are the caller's arrays.
  bool is_in_place = false;
  /// It has shown its worker that other sizes suit it.
  bool has_changed_capacity = false;

  std::uint64_t held_bytes() const {
    std::uint64_t bytes = is_in_place ? 0 : inputs.bytes() + results.bytes();
    for (const io::TablePart& part : passed) bytes += part.bytes();
    return bytes;
  }
};

/// In a chunk, each buffer has a column, followed by one for its winners or a sum's carries.
inline std::size_t column_of(job::BufferPart part) {
  return 2 * part.buffer + (part.part == job::Part::at ? 1 : 0);
}

/// The memory of one part of a buffer, in a chunk's inputs or results.
template <class Batch>
auto& memory_of(Batch& batch, job::BufferPart part) {
  auto& column = batch.columns.at(column_of(part));
  return part.part == job::Part::spans ? column.spans : column.values;
}

/// Room for the columns of a job with that many buffers.
inline RecordBatch empty_batch(std::uint64_t rows, std::size_t buffers) {
  return {rows, std::vector<Column>(column_of({buffers}))};
}

}  // namespace clyoke::exec
