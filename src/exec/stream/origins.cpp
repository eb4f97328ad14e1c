#include "exec/stream/origins.h"

#include <algorithm>
#include <numeric>

namespace clyoke::exec {

void TextCells::clear() {
  text_.clear();
  spans_.clear();
}

void TextCells::append(std::string_view text, std::size_t repeats) {
  spans_.insert(
      spans_.end(), repeats,
      {static_cast<std::uint32_t>(text_.size()), static_cast<std::uint32_t>(text.size())});
  text_ += text;
}

io::Cells TextCells::cells() const {
  return {reinterpret_cast<const std::byte*>(text_.data()), spans_.data()};
}

void Origins::enter(const Chunk& chunk, const LineSpan* spans) {
  const std::uint64_t count = chunk.size.count;
  const Segment last = segments_.back();
  segments_ = {{0, count, last.first_line + last.end - last.begin, last.file}};
  for (const io::FileStart& file : chunk.files) {
    const std::uint64_t begin =
        std::ranges::lower_bound(spans, spans + count, file.offset, {}, &LineSpan::start) - spans;
    segments_.back().end = begin;
    segments_.push_back({begin, count, 1, file.name});
  }
}

void Origins::save_to(io::Checkpoint& checkpoint) const {
  const Segment& last = segments_.back();
  checkpoint.set("next-line", last.first_line + last.end - last.begin);
  checkpoint.set("next-file", last.file);
}

void Origins::restore_from(const io::Checkpoint& checkpoint) {
  segments_ = {{0, 0, checkpoint.number("next-line"), std::string(checkpoint.text("next-file"))}};
}

const Origins::Segment& Origins::segment_of(std::uint64_t record) const {
  return *std::ranges::upper_bound(segments_, record, {}, &Segment::end);
}

std::uint64_t Origins::line(std::uint64_t record) const {
  const Segment& segment = segment_of(record);
  return segment.first_line + record - segment.begin;
}

io::Cells Origins::files() {
  files_.clear();
  for (const Segment& segment : segments_) files_.append(segment.file, segment.end - segment.begin);
  return files_.cells();
}

io::Cells Origins::lines() {
  lines_.resize(segments_.back().end);
  for (const Segment& segment : segments_) {
    std::iota(lines_.data() + segment.begin, lines_.data() + segment.end, segment.first_line);
  }
  return {reinterpret_cast<const std::byte*>(lines_.data())};
}

}  // namespace clyoke::exec
