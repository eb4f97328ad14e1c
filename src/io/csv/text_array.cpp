#include "io/csv/text_array.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "io/csv/text_parser.h"
#include "io/file/encoding.h"
#include "io/lines/lines.h"

namespace clyoke::io {
namespace {

constexpr std::size_t text_piece_bytes = std::size_t{256} << 10;
constexpr std::size_t text_batch_bytes = std::size_t{8} << 20;
/// Whether a file is text is judged from this much.
constexpr std::size_t probed_bytes = 4096;

class TextReader {
 public:
  TextReader(Stream& stream, const ArrayRequest& request, ThreadPool& pool, SpoolWriter& writer)
      : stream_(stream), request_(request), pool_(pool), writer_(writer) {}

  void spool(const std::function<void(NumberLayout&)>& on_layout) {
    std::optional<NumberLayout> layout;
    while (!layout) {
      read_more();
      layout = find_text_layout(whole_lines(), ended_, request_, stream_.name());
    }
    layout_ = std::move(*layout);
    on_layout(layout_);
    line_ += count_line_ends(whole_lines().substr(0, layout_.start));
    drop(layout_.start);
    for (parse_batch(); !ended_; parse_batch()) read_more();
  }

 private:
  /// Waits for some bytes, and adds whatever else has arrived, up to a batch.
  void read_more() {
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

  std::string_view whole_lines() const {
    const std::string_view held(buffer_.data(), held_);
    if (ended_) return held;
    const auto after_last = [&](char letter) -> std::size_t {
      const void* const last = memrchr(held.data(), letter, held.size());
      return last == nullptr ? 0 : static_cast<const char*>(last) - held.data() + 1;
    };
    return held.substr(0, std::max(after_last('\n'), after_last('\r')));
  }

  void parse_batch() {
    const std::string_view text = whole_lines();
    std::vector<std::size_t> cuts = {0};
    while (cuts.back() < text.size())
      cuts.push_back(end_of_line(text, cuts.back() + text_piece_bytes));
    const std::size_t count = cuts.size() - 1;
    pieces_.resize(std::max(pieces_.size(), count));
    const auto parse = [&](std::size_t index, std::size_t start) {
      const std::size_t bytes = std::max(cuts[index + 1], start) - start;
      parse_rows(text.substr(start), bytes, layout_, pieces_[index]);
    };
    pool_.for_each(count, [&](std::size_t index) { parse(index, cuts[index]); });

    std::size_t done = 0;
    for (std::size_t index = 0; index < count; ++index) {
      // The cut fell on a line end within quotes, so the piece was parsed from the wrong place.
      if (done != cuts[index]) parse(index, done);
      const ParsedRows& piece = pieces_[index];
      append(piece);
      line_ += piece.lines;
      done += piece.bytes;
      if (!piece.problem.empty()) refuse_line(stream_.name(), line_, "{}", piece.problem);
      if (piece.has_open_quote && ended_)
        refuse_line(stream_.name(), line_, "a quote is not closed");
      writer_.publish(writer_.written());
      if (piece.has_open_quote) break;
    }
    drop(done);
  }

  void append(const ParsedRows& piece) {
    std::size_t done = 0;
    const auto append_until = [&](std::size_t end) {
      if (end == done) return;
      settle_empty_rows();
      writer_.append(std::span(piece.values).subspan(done, end - done));
      done = end;
    };
    for (const EmptyRun& run : piece.empty_runs) {
      append_until(run.offset);
      if (pending_.rows == 0) pending_.line = line_ + run.line;
      pending_.rows += run.rows;
    }
    append_until(piece.values.size());
  }

  void settle_empty_rows() {
    const std::uint64_t rows = std::exchange(pending_.rows, 0);
    if (rows == 0 || request_.empty_rows == EmptyRows::skip) return;
    if (request_.empty_rows == EmptyRows::refuse) {
      refuse_line(stream_.name(), pending_.line,
                  "the empty row could be spacing or missing data; pass --empty-rows skip or "
                  "--empty-rows missing");
    }
    std::vector<std::byte> missing(layout_.row_bytes());
    const TextRow empty = {.cells = std::vector<std::string_view>(layout_.width)};
    const std::string problem = parse_cells(empty, layout_, missing.data());
    if (!problem.empty()) refuse_line(stream_.name(), pending_.line, "{}", problem);
    for (std::uint64_t row = 1; row <= rows; ++row) {
      writer_.append(missing);
      // The spool's window is bounded only while rows are published.
      if (row % 4096 == 0) writer_.publish(writer_.written());
    }
  }

  void drop(std::size_t bytes) {
    if (bytes == 0) return;
    follows_return_ = bytes == held_ && buffer_[bytes - 1] == '\r';
    held_ -= bytes;
    std::memmove(buffer_.data(), buffer_.data() + bytes, held_);
  }

  Stream& stream_;
  const ArrayRequest& request_;
  ThreadPool& pool_;
  SpoolWriter& writer_;
  NumberLayout layout_;
  /// Its first `held_` bytes are read and not yet parsed. They start on line `line_`.
  std::string buffer_;
  std::size_t held_ = 0;
  std::uint64_t line_ = 1;
  bool ended_ = false;
  bool follows_return_ = false;
  /// The empty rows since the last row of data. They are passed over unless another follows.
  EmptyRun pending_;
  std::vector<ParsedRows> pieces_;
};

}  // namespace

void spool_text(Stream& stream, const ArrayRequest& request, ThreadPool& pool, SpoolWriter& writer,
                const std::function<void(NumberLayout&)>& on_layout) {
  if (stream.starts_with(npy_file_magic)) {
    refuse_input(stream.name(), "is a NumPy file, not text; pass --input-format npy");
  }
  begin_text(stream);
  if (looks_binary(stream.peek(1).substr(0, probed_bytes))) {
    refuse_input(stream.name(),
                 "holds binary data, not text; for raw values pass --input-format raw");
  }
  TextReader(stream, request, pool, writer).spool(on_layout);
}

}  // namespace clyoke::io
