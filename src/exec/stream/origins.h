#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "exec/stream/chunk.h"
#include "io/journal/checkpoint.h"
#include "io/sink.h"

namespace clyoke::exec {

/// A column of text that is built up cell by cell.
class TextCells {
 public:
  void clear();
  /// Appends `repeats` cells that share one copy of `text`.
  void append(std::string_view text, std::size_t repeats = 1);
  io::Cells cells() const;

 private:
  std::string text_;
  std::vector<LineSpan> spans_;
};

/// Says where the records of each chunk come from, given the chunks in order. Lines are numbered
/// from 1 in each file, and other records from 1 in the whole input.
class Origins {
 public:
  /// `spans` is null unless the records are lines.
  void enter(const Chunk& chunk, const LineSpan* spans);

  const std::string& file(std::uint64_t record) const { return segment_of(record).file; }
  std::uint64_t line(std::uint64_t record) const;

  /// The same for every record of the chunk. They last until the next call.
  io::Cells files();
  io::Cells lines();

  /// These keep where the next chunk begins.
  void save_to(io::Checkpoint& checkpoint) const;
  void restore_from(const io::Checkpoint& checkpoint);

 private:
  /// Consecutive records of one file.
  struct Segment {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t first_line = 1;
    std::string file;
  };

  const Segment& segment_of(std::uint64_t record) const;

  std::vector<Segment> segments_{1};
  TextCells files_;
  std::vector<std::uint64_t> lines_;
};

}  // namespace clyoke::exec
