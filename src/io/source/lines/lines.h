#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "io/array.h"
#include "io/source/file/input_file.h"
#include "io/source/store/byte_store.h"

namespace clyoke::io {

class SpoolWriter;
class Stream;

inline constexpr std::uint64_t longest_line_bytes = std::uint64_t{64} << 20;

/// Where a file begins in a LineInput's store.
struct FileStart {
  std::uint64_t offset;
  std::string name;
};

/// Files of text, unpacked and without byte-order marks. In the store every line ends with a line
/// feed, a file's last one too, and `ready` always falls just after one.
class LineInput {
 public:
  /// "-" is standard input. Does not wait for a pipe's first bytes.
  LineInput(const std::vector<std::string>& paths, const ReadContext& context);

  ByteStore& store() const;

  /// The files that begin in [begin, end), in order. Empty files are left out.
  std::vector<FileStart> files_starting_in(std::uint64_t begin, std::uint64_t end) const;

  /// The first start of a line in [offset, limit), or `limit`. It reads from `offset - 1` on.
  std::uint64_t next_line_start(std::uint64_t offset, std::uint64_t limit) const;

  /// Throws ErrorKind::input, naming the file and the limit, for the line that holds `offset`.
  [[noreturn]] void refuse_long_line(std::uint64_t offset) const;

 private:
  std::unique_ptr<ByteStore> read_in_place(const InputFiles& files);
  std::unique_ptr<ByteStore> read_lent(const std::vector<std::string>& names,
                                       const std::vector<std::shared_ptr<const Loan>>& loans);
  void spool_file(Stream& file, SpoolWriter& writer);
  void add_file_start(std::uint64_t offset, const std::string& name);

  mutable std::mutex mutex_;
  std::vector<FileStart> file_starts_;
  /// Last, because its thread adds to the members above.
  std::unique_ptr<ByteStore> store_;
};

/// Reads whole lines from a store and finds their ends, in parallel pieces. The lines are counted
/// first, so that the caller can size the memory for their spans.
class LineBlock {
 public:
  /// Fills `text` from `offset`, a line's start. Its last byte must be a line feed.
  LineBlock(const ByteStore& store, std::uint64_t offset, std::span<std::byte> text,
            ThreadPool& pool);

  /// The lines of text that is already in memory.
  LineBlock(std::span<const std::byte> text, ThreadPool& pool);

  std::uint64_t count() const;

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

/// A whole file of lines in memory.
struct Lines {
  std::vector<std::byte> text;
  std::vector<LineSpan> spans;
  std::uint32_t longest = 0;
};

Lines read_lines(const std::string& path, const ReadContext& context);

}  // namespace clyoke::io
