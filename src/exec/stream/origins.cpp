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
  const Stretch last = stretches_.back();
  stretches_ = {{0, count, last.first_line + last.end - last.begin, last.file}};
  for (const io::FileStart& file : chunk.files) {
    const std::uint64_t begin =
        std::ranges::lower_bound(spans, spans + count, file.offset, {}, &LineSpan::start) - spans;
    stretches_.back().end = begin;
    stretches_.push_back({begin, count, 1, file.name});
  }
}

void Origins::save_to(io::Checkpoint& checkpoint) const {
  const Stretch& last = stretches_.back();
  checkpoint.set("next-line", last.first_line + last.end - last.begin);
  checkpoint.set("next-file", last.file);
}

void Origins::restore_from(const io::Checkpoint& checkpoint) {
  stretches_ = {{0, 0, checkpoint.number("next-line"), std::string(checkpoint.text("next-file"))}};
}

const Origins::Stretch& Origins::stretch_of(std::uint64_t record) const {
  return *std::ranges::upper_bound(stretches_, record, {}, &Stretch::end);
}

std::uint64_t Origins::line(std::uint64_t record) const {
  const Stretch& stretch = stretch_of(record);
  return stretch.first_line + record - stretch.begin;
}

io::Cells Origins::files() {
  files_.clear();
  for (const Stretch& stretch : stretches_)
    files_.append(stretch.file, stretch.end - stretch.begin);
  return files_.cells();
}

io::Cells Origins::lines() {
  lines_.resize(stretches_.back().end);
  for (const Stretch& stretch : stretches_) {
    std::iota(lines_.data() + stretch.begin, lines_.data() + stretch.end, stretch.first_line);
  }
  return {reinterpret_cast<const std::byte*>(lines_.data())};
}

}  // namespace clyoke::exec
