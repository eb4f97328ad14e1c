#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "exec/stream/source.h"
#include "io/table/column_store.h"
#include "job/shapes.h"

namespace clyoke::exec {

/// One of a stream's inputs of arrays, bytes or columns: which of its rows go with a range of the
/// stream's records, and how they come into memory.
class InputColumn {
 public:
  InputColumn(const job::Plan& plan, std::size_t index, std::unique_ptr<io::ByteStore> store,
              Shape file_row);

  std::size_t index() const { return index_; }
  const job::Buffer& buffer() const { return buffer_; }
  const Shape& file_row() const { return file_row_; }
  io::ByteStore& store() const { return *store_; }
  std::string label() const;
  /// Null unless it is a column of text.
  const io::LineStore* lines() const { return lines_; }
  /// Once they are known.
  std::optional<std::uint64_t> rows_in_all() const;

  void adopt(const job::Cut& cut);

  /// The store's extent in rows.
  io::Extent extent() const;
  /// The most records that its first `rows` are enough for, while more may come.
  std::uint64_t records_served_by(std::uint64_t rows) const;
  /// Makes sure that the store's window can hold the rows for the records before `end`.
  void demand(std::uint64_t end) const;
  void release_before(std::uint64_t record) const;
  /// Moves the `end` of a chunk back a little if that lets the next one, halo and all, be mapped.
  std::uint64_t aligned_for_mapping(std::uint64_t begin, std::uint64_t end) const;

  /// Adds its text for those records, and their halo, to `size`.
  void measure(Range records, ChunkSize& size) const;
  /// Adds its rows to `chunk`, whose range is set.
  void load(Chunk& chunk, const LoadRequest& request, ThreadPool& pool) const;

 private:
  std::uint64_t first_row_for(std::uint64_t record) const;
  Range rows_for(Range records) const;
  void load_lines(Chunk& chunk, Range rows, const LoadRequest& request, ThreadPool& pool) const;

  std::size_t index_;
  job::Buffer buffer_;
  std::unique_ptr<io::ByteStore> store_;
  const io::LineStore* lines_;
  Shape file_row_;
  std::uint64_t width_;
  /// As the store holds a row.
  std::uint64_t stored_bytes_;
  /// The job file's, for which zeros stand in beyond the input's ends.
  job::Halo declared_halo_;

  /// Its halo includes the declared one.
  job::BufferCut cut_;
  bool is_whole_ = false;
  bool has_whole_spans_ = false;
  /// A chunk's first row is a multiple of this.
  std::uint64_t alignment_ = 1;
};

}  // namespace clyoke::exec
