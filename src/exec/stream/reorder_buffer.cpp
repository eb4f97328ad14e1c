#include "exec/stream/reorder_buffer.h"

#include <algorithm>

namespace clyoke::exec {

Range ReorderBuffer::pending(std::uint64_t ready) const {
  if (gaps_.empty()) return {frontier_, std::max(ready, frontier_)};
  return {gaps_.begin()->first, gaps_.begin()->second};
}

std::uint64_t ReorderBuffer::dispatched_units() const {
  std::uint64_t units = frontier_;
  for (const auto& [begin, end] : gaps_) units -= end - begin;
  return units;
}

void ReorderBuffer::dispatch(Range range, std::uint64_t expected_bytes) {
  if (const auto gap = gaps_.extract(range.begin)) {
    if (range.end < gap.mapped()) gaps_[range.end] = gap.mapped();
  } else {
    frontier_ = range.end;
  }
  entries_[range.begin] = {range.end, expected_bytes, std::nullopt};
  held_bytes_ += expected_bytes;
}

void ReorderBuffer::complete(Chunk result) {
  Entry& entry = entries_.at(result.range.begin);
  if (result.range.end < entry.end) gaps_[result.range.end] = entry.end;
  const std::uint64_t bytes = result.held_bytes();
  held_bytes_ += bytes - entry.bytes;
  entry = {result.range.end, bytes, std::move(result)};
}

void ReorderBuffer::requeue(std::uint64_t begin) {
  const Entry entry = std::move(entries_.extract(begin).mapped());
  gaps_[begin] = entry.end;
  held_bytes_ -= entry.bytes;
}

std::optional<Chunk> ReorderBuffer::take_next() {
  const auto next = entries_.find(position_);
  if (next == entries_.end() || !next->second.result) return std::nullopt;
  Entry entry = std::move(entries_.extract(next).mapped());
  position_ = entry.end;
  held_bytes_ -= entry.bytes;
  return std::move(entry.result);
}

}  // namespace clyoke::exec
