#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/thread_pool.h"
#include "exec/output/destinations.h"
#include "exec/stream/chunk.h"
#include "io/journal/checkpoint.h"

namespace clyoke::exec {

/// Where `line`, `file` and `text` stand among the results, if they are read.
struct OriginColumns {
  /// The `owner` is a total, or empty for the records themselves.
  OriginColumns(const std::vector<Result>& results, const std::string& owner);

  bool any() const { return line || file || text; }

  std::optional<std::size_t> line;
  std::optional<std::size_t> file;
  std::optional<std::size_t> text;
};

/// Says where the records of each chunk come from, given the chunks in order. Lines are numbered
/// from 1 in each file, and other records from 1 in the whole input. It does nothing unless the
/// origin of some record or winner is read.
class Origins {
 public:
  Origins(const std::vector<Result>& results, std::shared_ptr<ThreadPool> pool);

  /// Whether chunks must keep their inputs for it.
  bool reads_inputs() const { return is_read_ && has_text_; }

  /// Sets the chunk's origins among its `results`. They last until the next call.
  void enter(const Chunk& chunk, RecordBatch& results);

  /// These take a record within that chunk, which must still exist.
  std::uint64_t line(std::uint64_t record) const { return segment_of(record).line(record); }
  const std::string& file(std::uint64_t record) const { return segment_of(record).file; }
  std::string_view text(std::uint64_t record) const { return text_.text(record); }

  /// The next chunk begins at the input's start.
  void start_over() { segments_.assign(1, {}); }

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

    std::uint64_t line(std::uint64_t record) const { return first_line + record - begin; }
  };

  const Segment& segment_of(std::uint64_t record) const;
  void enter_text(const Chunk& chunk);
  Column lines();
  Column files();

  const OriginColumns columns_;
  std::shared_ptr<ThreadPool> pool_;
  bool is_read_ = false;
  bool has_text_ = false;
  /// The chunk's own lines, whose memory it borrows.
  Column text_;
  std::vector<LineSpan> text_spans_;
  std::vector<Segment> segments_{1};
  device::HostMemory lines_;
  std::uint64_t room_for_lines_ = 0;
  std::vector<LineSpan> file_spans_;
};

}  // namespace clyoke::exec
