#include "exec/stream/origins.h"

#include <algorithm>
#include <numeric>

namespace clyoke::exec {
namespace {

Bytes borrowed(std::span<const std::byte> bytes) {
  return {{std::shared_ptr<void>(), bytes.data()}, bytes.size()};
}

}  // namespace

OriginColumns::OriginColumns(const std::vector<Result>& results, const std::string& owner) {
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (!result.is_optional || !result.is_read || result.owner != owner) continue;
    if (result.column.name == "line") line = index;
    if (result.column.name == "file") file = index;
    if (result.column.name == "text") text = index;
  }
}

Origins::Origins(const std::vector<Result>& results) : columns_(results, "") {
  for (const Result& result : results) {
    if (!result.is_optional || result.derived != nullptr || result.passed) continue;
    is_read_ = is_read_ || (result.is_read && result.column.name != "index");
    has_text_ = has_text_ || result.column.name == "text";
  }
}

void Origins::enter(const Chunk& chunk, RecordBatch& results) {
  if (!is_read_) return;
  if (has_text_) enter_text(chunk);
  const Segment last = segments_.back();
  segments_ = {{0, chunk.size.count, last.line(last.end), last.file}};
  for (const io::FileStart& file : chunk.files) {
    const auto spans = text_.spans.view<LineSpan>();
    const std::uint64_t begin =
        std::ranges::lower_bound(spans, file.offset, {}, &LineSpan::start) - spans.begin();
    segments_.back().end = begin;
    segments_.push_back({begin, chunk.size.count, 1, file.name});
  }
  if (columns_.line) results.columns[*columns_.line] = lines();
  if (columns_.file) results.columns[*columns_.file] = files();
  if (columns_.text) results.columns[*columns_.text] = text_;
}

void Origins::enter_text(const Chunk& chunk) {
  const auto first = std::ranges::find_if(chunk.inputs.columns, &Column::is_text);
  const Column& held = *first;
  const std::size_t buffer =
      static_cast<std::size_t>(first - chunk.inputs.columns.begin()) / column_of({1});
  auto own =
      held.spans.view<LineSpan>().subspan(chunk.first - chunk.rows[buffer].first, chunk.size.count);
  if (const std::uint64_t base = chunk.texts[buffer].span_base; base != 0) {
    text_spans_.assign(own.begin(), own.end());
    for (LineSpan& span : text_spans_) span.start -= static_cast<std::uint32_t>(base);
    own = text_spans_;
  }
  text_ = {.values = borrowed(held.values.view()), .spans = borrowed(std::as_bytes(own))};
}

void Origins::save_to(io::Checkpoint& checkpoint) const {
  if (!is_read_) return;
  const Segment& last = segments_.back();
  checkpoint.set("next-line", last.line(last.end));
  checkpoint.set("next-file", last.file);
}

void Origins::restore_from(const io::Checkpoint& checkpoint) {
  if (!is_read_) return;
  segments_ = {{0, 0, checkpoint.number("next-line"), std::string(checkpoint.text("next-file"))}};
}

const Origins::Segment& Origins::segment_of(std::uint64_t record) const {
  return *std::ranges::upper_bound(segments_, record, {}, &Segment::end);
}

Column Origins::lines() {
  lines_.resize(segments_.back().end);
  for (const Segment& segment : segments_) {
    std::iota(lines_.data() + segment.begin, lines_.data() + segment.end, segment.first_line);
  }
  return {Scalar::u64, 1, Bytes::borrowing(lines_)};
}

/// The records of a file share one copy of its name.
Column Origins::files() {
  std::string names;
  file_spans_.clear();
  for (const Segment& segment : segments_) {
    file_spans_.resize(segment.end, append_text(names, segment.file));
  }
  return {.values = Bytes::owning(std::move(names)), .spans = Bytes::borrowing(file_spans_)};
}

}  // namespace clyoke::exec
