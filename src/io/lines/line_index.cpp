#include "io/lines/line_index.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "io/lines/line_block.h"

namespace clyoke::io {
namespace {

constexpr std::uint64_t bytes_per_mark = std::uint64_t{512} << 10;
/// Small enough to be counted while it is still in a core's cache.
using CountingBuffer = std::array<std::byte, std::size_t{64} << 10>;

struct LineEnds {
  std::uint64_t count = 0;
  /// Just after the last of them.
  std::uint64_t next_start = 0;
};

LineEnds line_ends_in(const ByteStore& store, std::uint64_t begin, std::uint64_t end) {
  CountingBuffer buffer;
  LineEnds ends;
  for (; begin < end; begin += buffer.size()) {
    const auto text = std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), end - begin));
    store.read(begin, text);
    const auto* last = static_cast<const std::byte*>(memrchr(text.data(), '\n', text.size()));
    if (last == nullptr) continue;
    ends = {ends.count + count_line_feeds(text), begin + (last - text.data()) + 1};
  }
  return ends;
}

}  // namespace

void LineIndex::mark(std::uint64_t line, std::uint64_t start) {
  starts_.emplace(line, start);
  lines_.emplace(start, line);
}

void LineIndex::count_to(std::uint64_t offset) {
  if (offset <= counted_) return;
  std::vector<LineEnds> pieces((offset - counted_ - 1) / bytes_per_mark + 1);
  pool_->for_each(pieces.size(), [&](std::size_t index) {
    const std::uint64_t from = counted_ + index * bytes_per_mark;
    pieces[index] = line_ends_in(*store_, from, std::min(from + bytes_per_mark, offset));
  });
  for (const LineEnds& piece : pieces) {
    if (piece.count > 0) mark(lines() + piece.count, piece.next_start);
  }
  counted_ = offset;
}

std::uint64_t LineIndex::line_at(std::uint64_t offset) const {
  const auto [start, line] = *std::prev(lines_.upper_bound(offset));
  return start == offset ? line : line + 1 + line_ends_in(*store_, start, offset - 1).count;
}

std::uint64_t LineIndex::start_of(std::uint64_t line) {
  auto [reached, offset] = std::pair<std::uint64_t, std::uint64_t>(*--starts_.upper_bound(line));
  CountingBuffer buffer;
  // A few lines are found in a short read.
  for (std::uint64_t step = 1024; reached < line; step = std::min(4 * step, buffer.size())) {
    auto text = std::span(buffer).first(std::min(step, counted_ - offset));
    if (text.empty())
      throw Error(ErrorKind::input, "an input file changed while it was being read");
    store_->read(offset, text);
    if (const std::uint64_t feeds = count_line_feeds(text); reached + feeds < line) {
      reached += feeds;
      offset += text.size();
      continue;
    }
    for (; reached < line; ++reached) {
      const auto* feed = static_cast<const std::byte*>(std::memchr(text.data(), '\n', text.size()));
      const auto length = static_cast<std::size_t>(feed - text.data()) + 1;
      offset += length;
      text = text.subspan(length);
    }
  }
  mark(line, offset);
  return offset;
}

std::uint64_t LineIndex::forget_before(std::uint64_t line) {
  const std::uint64_t start = start_of(line);
  starts_.erase(starts_.begin(), starts_.find(line));
  lines_.erase(lines_.begin(), lines_.find(start));
  return start;
}

}  // namespace clyoke::io
