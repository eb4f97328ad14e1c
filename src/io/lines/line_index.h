#pragma once

#include <cstdint>
#include <map>

#include "base/thread_pool.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

/// Numbers the lines of a LineInput's store. It counts them in parallel pieces, and remembers one
/// line's start in each, so that finding any other takes a short search.
class LineIndex {
 public:
  /// The line that starts at `start` is line 0.
  LineIndex(const ByteStore& store, ThreadPool& pool, std::uint64_t start = 0)
      : store_(&store), pool_(&pool), starts_{{0, start}}, lines_{{start, 0}}, counted_(start) {}

  /// The offsets that it knows of.
  std::uint64_t begin() const { return lines_.begin()->first; }
  std::uint64_t end() const { return counted_; }
  /// The number of the first line that has not been seen to end.
  std::uint64_t lines() const { return starts_.rbegin()->first; }

  /// Counts on to `offset`, before which all must be ready.
  void count_to(std::uint64_t offset);
  /// The number of the first line that starts at or after `offset`, from `begin` to `end`.
  std::uint64_t line_at(std::uint64_t offset) const;
  /// Where that line starts. It is at most `lines`.
  std::uint64_t start_of(std::uint64_t line);
  /// No earlier line will be asked for, so the store need not hold it. Returns where it starts.
  std::uint64_t forget_before(std::uint64_t line);

 private:
  void mark(std::uint64_t line, std::uint64_t start);

  const ByteStore* store_;
  ThreadPool* pool_;
  /// The same marks, by line and by offset.
  std::map<std::uint64_t, std::uint64_t> starts_;
  std::map<std::uint64_t, std::uint64_t> lines_;
  std::uint64_t counted_;
};

}  // namespace clyoke::io
