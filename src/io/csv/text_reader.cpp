#include "io/csv/text_reader.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "data/rows.h"
#include "io/csv/parsed_batch.h"
#include "io/file/encoding.h"
#include "io/lines/lines.h"

namespace clyoke::io {
namespace {

constexpr std::size_t text_piece_bytes = std::size_t{256} << 10;
constexpr std::size_t text_batch_bytes = std::size_t{8} << 20;
/// Whether a file is text is judged from this much.
constexpr std::size_t probed_bytes = 4096;

}  // namespace

TextReader::TextReader(Stream& stream, const ArrayRequest& request, ThreadPool& pool)
    : stream_(stream), empty_rows_(request.empty_rows), pool_(pool) {
  if (stream.starts_with(npy_file_magic)) {
    refuse_input(stream.name(), "is a NumPy file, not text; pass --input-format npy");
  }
  begin_text(stream);
  if (looks_binary(stream.peek(1).substr(0, probed_bytes))) {
    refuse_input(stream.name(),
                 "holds binary data, not text; for raw values pass --input-format raw");
  }
  std::optional<NumberLayout> layout;
  while (!layout) {
    read_more();
    layout = find_text_layout(whole_lines(), ended_, request, stream_.name());
  }
  layout_ = std::move(*layout);
  line_ += count_line_ends(whole_lines().substr(0, layout_.start));
  drop(layout_.start);
}

std::optional<RecordBatch> TextReader::next() {
  while (ready_.empty()) {
    if (!std::exchange(has_fresh_text_, false)) {
      if (ended_) return std::nullopt;
      read_more();
    }
    parse_batch();
  }
  RecordBatch batch = std::move(ready_.front());
  ready_.pop_front();
  return batch;
}

/// Waits for some bytes, and adds whatever else has arrived, up to a batch.
void TextReader::read_more() {
  if (held_ > longest_line_bytes) {
    refuse_line(stream_.name(), line_,
                "the row is longer than the limit of {} MiB, or a quote is not closed",
                longest_line_bytes >> 20);
  }
  if (std::exchange(follows_return_, false) && stream_.starts_with("\n")) stream_.skip(1);
  const std::size_t goal = held_ + text_batch_bytes;
  do {
    if (held_ == buffer_.size()) buffer_.resize(std::min(goal, 2 * held_ + probed_bytes));
    const std::size_t got =
        stream_.read_some(std::as_writable_bytes(std::span(buffer_)).subspan(held_));
    held_ += got;
    ended_ = got == 0;
  } while (!ended_ && held_ < goal && stream_.has_arrived());
}

std::string_view TextReader::whole_lines() const {
  const std::string_view held(buffer_.data(), held_);
  if (ended_) return held;
  // A search for CR over the whole batch would hold up every thread.
  const void* const feed = memrchr(held.data(), '\n', held.size());
  const std::size_t end = feed == nullptr ? 0 : static_cast<const char*>(feed) - held.data() + 1;
  const void* const last = memrchr(held.data() + end, '\r', held.size() - end);
  return held.substr(0, last == nullptr ? end : static_cast<const char*>(last) - held.data() + 1);
}

void TextReader::parse_batch() {
  const std::string_view text = whole_lines();
  std::vector<std::size_t> cuts = {0};
  while (cuts.back() < text.size())
    cuts.push_back(end_of_line(text, cuts.back() + text_piece_bytes));
  const std::size_t count = cuts.size() - 1;
  pieces_.resize(std::max(pieces_.size(), count));
  const auto parse = [&](std::size_t index, std::size_t start) {
    auto& [parsed, batch] = pieces_[index];
    parse_rows(text.substr(start), std::max(cuts[index + 1], start) - start, layout_, parsed);
    batch = batch_of(parsed, text.substr(start), layout_);
  };
  pool_.for_each(count, [&](std::size_t index) { parse(index, cuts[index]); });

  std::size_t done = 0;
  for (std::size_t index = 0; index < count; ++index) {
    // The cut fell on a line end within quotes, so the piece was parsed from the wrong place.
    if (done != cuts[index]) parse(index, done);
    append(pieces_[index]);
    pieces_[index].batch = {};
    const ParsedRows& piece = pieces_[index].parsed;
    line_ += piece.lines;
    done += piece.bytes;
    if (!piece.problem.empty()) refuse_line(stream_.name(), line_, "{}", piece.problem);
    if (piece.has_open_quote && ended_) refuse_line(stream_.name(), line_, "a quote is not closed");
    if (piece.has_open_quote) break;
  }
  drop(done);
}

void TextReader::append(const Piece& piece) {
  std::uint64_t done = 0;
  const auto append_until = [&](std::uint64_t end) {
    if (end == done) return;
    settle_empty_rows();
    const RecordBatch part = slice(piece.batch, done, end - done);
    // A slice would count for all the piece's text.
    const bool is_copied = layout_.is_table && part.rows < piece.batch.rows;
    ready_.push_back(is_copied ? concatenate(std::span(&part, 1)) : part);
    done = end;
  };
  for (const EmptyRun& run : piece.parsed.empty_runs) {
    append_until(run.rows_before);
    if (pending_.rows == 0) pending_.line = line_ + run.line;
    pending_.rows += run.rows;
  }
  append_until(piece.batch.rows);
}

void TextReader::settle_empty_rows() {
  const std::uint64_t rows = std::exchange(pending_.rows, 0);
  if (rows == 0 || empty_rows_ == EmptyRows::skip) return;
  if (empty_rows_ == EmptyRows::refuse) {
    refuse_line(stream_.name(), pending_.line,
                "the empty row could be spacing or missing data; pass --empty-rows skip or "
                "--empty-rows missing");
  }
  const ParsedRows parsed = parse_empty_row(layout_);
  if (!parsed.problem.empty()) refuse_line(stream_.name(), pending_.line, "{}", parsed.problem);
  const std::vector<std::uint64_t> first_row(std::min<std::uint64_t>(rows, 4096));
  const RecordBatch missing = take(batch_of(parsed, "", layout_), first_row);
  for (std::uint64_t done = 0; done < rows; done += missing.rows)
    ready_.push_back(slice(missing, 0, std::min(missing.rows, rows - done)));
}

void TextReader::drop(std::size_t bytes) {
  if (bytes == 0) return;
  follows_return_ = bytes == held_ && buffer_[bytes - 1] == '\r';
  held_ -= bytes;
  std::memmove(buffer_.data(), buffer_.data() + bytes, held_);
}

}  // namespace clyoke::io
