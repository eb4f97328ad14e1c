#include "exec/stream/origins.h"

#include <algorithm>
#include <bit>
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

Origins::Origins(const std::vector<Result>& results, std::shared_ptr<ThreadPool> pool)
    : columns_(results, ""), pool_(std::move(pool)) {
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
  constexpr std::uint64_t piece_rows = std::uint64_t{1} << 17;
  const std::uint64_t rows = segments_.back().end;
  if (rows > room_for_lines_) {
    room_for_lines_ = std::bit_ceil(rows);
    lines_ = device::allocate_pages(room_for_lines_ * sizeof(std::uint64_t));
  }
  auto* const numbers = reinterpret_cast<std::uint64_t*>(lines_.get());
  pool_->for_each((rows + piece_rows - 1) / piece_rows, [&](std::size_t piece) {
    const std::uint64_t last = std::min((piece + 1) * piece_rows, rows);
    for (std::uint64_t row = piece * piece_rows; row < last;) {
      const Segment& segment = segment_of(row);
      const std::uint64_t end = std::min(segment.end, last);
      std::iota(numbers + row, numbers + end, segment.line(row));
      row = end;
    }
  });
  return {Scalar::u64, 1, borrowed(std::as_bytes(std::span(numbers, rows)))};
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
