#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "data/array.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

std::uint64_t count_line_feeds(std::span<const std::byte> text);

/// Reads whole lines from a store and finds their ends, in parallel pieces. The lines are counted
/// first, so that the caller can size the memory for their spans.
class LineBlock {
 public:
  /// Fills `text` from `offset`, a line's start. Its last byte must be a line feed.
  LineBlock(const ByteStore& store, std::uint64_t offset, std::span<std::byte> text,
            ThreadPool& pool);

  /// The lines of text that is already in memory.
  LineBlock(std::span<const std::byte> text, ThreadPool& pool);

  std::uint64_t count() const { return count_; }

  /// The size of the first `lines` lines, with their line ends.
  std::uint64_t bytes_in_first(std::uint64_t lines) const;

  /// Writes the spans of the first `spans.size()` lines, and returns the longest length.
  std::uint32_t write_spans(std::span<LineSpan> spans) const;

 private:
  struct Piece {
    std::size_t bytes = 0;
    std::uint32_t lines = 0;
    /// The number and the start of the line that ends first in this piece.
    std::uint64_t first_line = 0;
    std::uint32_t first_start = 0;
    /// Where the line after its last line feed starts.
    std::uint32_t next_start = 0;
    bool has_returns = false;
    bool follows_return = false;
  };

  LineBlock(std::size_t bytes, ThreadPool& pool);
  void mark_line_ends(std::span<const std::byte> text, std::size_t index);
  void number_lines(std::span<const std::byte> text);
  std::size_t pieces_holding(std::uint64_t lines) const;
  const std::uint32_t* list_line_ends(std::size_t index) const;

  ThreadPool* pool_;
  std::vector<Piece> pieces_;
  /// For each piece, a bit for each line feed and then a bit for each carriage return.
  std::unique_ptr<std::uint64_t[]> marks_;
  std::uint64_t count_ = 0;
};

}  // namespace clyoke::io
