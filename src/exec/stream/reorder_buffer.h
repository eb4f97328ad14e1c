#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "exec/stream/chunk.h"

namespace clyoke::exec {

/// Which ranges of a stream are pending, dispatched, or done and waiting for their turn. However
/// attempts end, each unit of the input comes out once, in order.
class ReorderBuffer {
 public:
  explicit ReorderBuffer(std::uint64_t start = 0) : frontier_(start), position_(start) {}

  /// The earliest range that is not dispatched, of an input with `ready` units. It may be empty.
  Range pending(std::uint64_t ready) const;
  /// Whether that range was dispatched before, and so lies among dispatched ones.
  bool has_gap() const { return !gaps_.empty(); }
  std::uint64_t dispatched_units() const;
  /// All before this has come out.
  std::uint64_t position() const { return position_; }
  /// The memory of the ranges that are dispatched and have not come out.
  std::uint64_t held_bytes() const { return held_bytes_; }
  /// The dispatched range that is next to come out. There must be one.
  Range oldest() const { return {position_, entries_.at(position_).end}; }

  /// Dispatches the start of the pending range.
  void dispatch(Range range, std::uint64_t expected_bytes);
  /// Takes the first result for a dispatched range. What it leaves of that is pending again.
  void complete(Chunk result);
  /// The dispatched range that begins there is pending again.
  void requeue(std::uint64_t begin);
  std::optional<Chunk> take_next();

 private:
  struct Entry {
    std::uint64_t end;
    std::uint64_t bytes;
    std::optional<Chunk> result;
  };

  // A range is known by where it begins.
  std::map<std::uint64_t, Entry> entries_;
  std::map<std::uint64_t, std::uint64_t> gaps_;
  std::uint64_t frontier_;
  std::uint64_t position_;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace clyoke::exec
