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

std::optional<ReorderBuffer::Pending> ReorderBuffer::oldest() const {
  const auto entry = entries_.find(position_);
  if (entry == entries_.end() || entry->second.attempts.empty()) return std::nullopt;
  return Pending{entry->second.attempts.back(), {position_, entry->second.end}};
}

void ReorderBuffer::dispatch(schedule::Ticket ticket, Range range, std::uint64_t expected_bytes) {
  if (const auto gap = gaps_.extract(range.begin)) {
    if (range.end < gap.mapped()) gaps_[range.end] = gap.mapped();
  } else {
    frontier_ = range.end;
  }
  entries_[range.begin] = {range.end, expected_bytes, {ticket}, std::nullopt};
  attempts_[ticket] = range.begin;
  held_bytes_ += expected_bytes;
}

void ReorderBuffer::repeat_oldest(schedule::Ticket ticket) {
  entries_.at(position_).attempts.push_back(ticket);
  attempts_[ticket] = position_;
}

void ReorderBuffer::complete(schedule::Ticket ticket, Chunk result) {
  Entry& entry = entries_.at(attempts_.at(ticket));
  for (const schedule::Ticket rival : entry.attempts) attempts_.erase(rival);
  if (result.range.end < entry.end) gaps_[result.range.end] = entry.end;
  const std::uint64_t bytes = result.held_bytes();
  held_bytes_ += bytes - entry.bytes;
  entry = {result.range.end, bytes, {}, std::move(result)};
}

void ReorderBuffer::abandon(schedule::Ticket ticket) {
  const auto attempt = attempts_.extract(ticket);
  if (!attempt) return;
  const auto entry = entries_.find(attempt.mapped());
  std::erase(entry->second.attempts, ticket);
  if (!entry->second.attempts.empty()) return;
  gaps_[entry->first] = entry->second.end;
  held_bytes_ -= entry->second.bytes;
  entries_.erase(entry);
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
