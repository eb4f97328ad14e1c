#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "exec/stream/chunk.h"
#include "schedule/policy.h"

namespace clyoke::exec {

/// The books of a stream: which ranges are pending, being attempted, or done and waiting for their
/// turn. However attempts end, each unit of the input comes out once, in order.
class ReorderBuffer {
 public:
  struct Pending {
    schedule::Ticket latest_attempt;
    Range range;
  };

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
  /// The range that is next to come out, if it is being attempted.
  std::optional<Pending> oldest() const;

  /// Dispatches the start of the pending range.
  void dispatch(schedule::Ticket ticket, Range range, std::uint64_t expected_bytes);
  /// Adds an attempt at the oldest range.
  void repeat_oldest(schedule::Ticket ticket);
  /// Whether the attempt's range still lacks a result.
  bool is_needed(schedule::Ticket ticket) const { return attempts_.contains(ticket); }
  /// Takes a needed attempt's result. What it leaves of its range is pending again.
  void complete(schedule::Ticket ticket, Chunk result);
  /// The range is pending again, unless another attempt is at it.
  void abandon(schedule::Ticket ticket);

  std::optional<Chunk> take_next();

 private:
  struct Entry {
    std::uint64_t end;
    std::uint64_t bytes;
    std::vector<schedule::Ticket> attempts;
    std::optional<Chunk> result;
  };

  // A range is known by where it begins.
  std::map<std::uint64_t, Entry> entries_;
  std::map<std::uint64_t, std::uint64_t> gaps_;
  std::map<schedule::Ticket, std::uint64_t> attempts_;
  std::uint64_t frontier_;
  std::uint64_t position_;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace clyoke::exec
