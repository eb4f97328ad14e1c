#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "data/array.h"
#include "io/store/bytes.h"
#include "io/store/kept_store.h"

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

  KeptStore& store() const { return *store_; }

  /// It is spooled from plain files, as archives are, so nothing need be kept to read it twice.
  bool can_rewind() const { return !rewindable_.empty(); }
  /// Replaces the store with one that begins again. No thread may be using the old one.
  void rewind();

  /// The files that begin in [begin, end), in order. Empty files are left out.
  std::vector<FileStart> files_starting_in(std::uint64_t begin, std::uint64_t end) const;

  /// The first start of a line in [offset, limit), or `limit`. It reads from `offset - 1` on.
  std::uint64_t next_line_start(std::uint64_t offset, std::uint64_t limit) const;

  /// Throws ErrorKind::input, naming the file and the limit, for the line that holds `offset`.
  [[noreturn]] void refuse_long_line(std::uint64_t offset) const;

 private:
  std::unique_ptr<ByteStore> open(const std::vector<std::string>& paths,
                                  const ReadContext& context);
  std::unique_ptr<ByteStore> spool(InputFiles files);
  std::unique_ptr<ByteStore> read_in_place(const InputFiles& files, const ReadContext& context);
  bool append_in_place(FileStore& store, const Segment& text, const std::string& name);
  void spool_file(Stream& file, SpoolWriter& writer);
  void add_file_start(std::uint64_t offset, const std::string& name);

  ReadContext context_;
  InputFiles rewindable_;
  mutable std::mutex mutex_;
  std::vector<FileStart> file_starts_;
  /// Last, because its thread adds to the members above.
  std::unique_ptr<KeptStore> store_;
};

/// A whole file of lines in memory.
struct Lines {
  std::vector<std::byte> text;
  std::vector<LineSpan> spans;
  std::uint32_t longest = 0;
};

Lines read_lines(const std::string& path, const ReadContext& context);

}  // namespace clyoke::io
