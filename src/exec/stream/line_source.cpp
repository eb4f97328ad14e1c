#include <algorithm>
#include <cstring>
#include <mutex>

#include "clyoke/error.h"
#include "exec/stream/source.h"
#include "io/lines/line_block.h"

namespace clyoke::exec {
namespace {

/// Spans are 32-bit offsets into a chunk's text.
constexpr std::uint64_t most_chunk_text = (std::uint64_t{1} << 32) - 1;
constexpr std::uint64_t scan_bytes = std::uint64_t{64} << 10;

class LineSource : public Source {
 public:
  LineSource(const job::Buffer& buffer, std::size_t index, const io::ReadContext& context)
      : index_(index), pool_(context.pool), input_(buffer.files, context) {}

  bool is_spooled() const override { return input_.store().is_spooled(); }

  io::Extent extent() override {
    const io::Extent extent = input_.store().extent();
    if (!has_sampled_ && extent.ready > 0) {
      std::vector<std::byte> text(std::min(extent.ready, scan_bytes));
      input_.store().read(0, text);
      learn(text.size(), std::max<std::uint64_t>(std::ranges::count(text, std::byte{'\n'}), 1));
      has_sampled_ = true;
    }
    return extent;
  }

  double units_per_record() const override {
    const std::scoped_lock lock(mutex_);
    return recent_bytes_ / recent_lines_;
  }

  std::optional<std::uint64_t> cut(Range available, bool is_last, std::uint64_t size,
                                   Multiple multiple) override {
    if (!multiple.is_required) return available.begin + std::min(size, available.size());
    const auto lines = static_cast<std::uint64_t>(static_cast<double>(size) / units_per_record());
    return cut_records(available, is_last,
                       std::max(lines / multiple.records, 1UL) * multiple.records);
  }

  std::optional<std::uint64_t> cut_records(Range available, bool is_last,
                                           std::uint64_t records) override {
    // A slow pipe is asked again and again, so the count goes on from where it stopped.
    if (scan_.begin != available.begin || scanned_lines_ >= records || scan_.end > available.end) {
      scan_ = {available.begin, available.begin};
      scanned_lines_ = 0;
    }
    std::vector<std::byte> text;
    while (scan_.end < available.end) {
      constexpr std::uint64_t usual_line = 256;
      const std::uint64_t wanted = std::min(records - scanned_lines_, scan_bytes) * usual_line;
      text.resize(std::min({wanted + scan_.size(), 4 * scan_bytes, available.end - scan_.end}));
      input_.store().read(scan_.end, text);
      for (std::size_t at = 0; at < text.size();) {
        const void* feed = std::memchr(&text[at], '\n', text.size() - at);
        if (feed == nullptr) break;
        at = static_cast<const std::byte*>(feed) - text.data() + 1;
        if (++scanned_lines_ == records) return scan_.end + at;
      }
      scan_.end += text.size();
      if (scan_.size() > most_chunk_text) refuse_chunk();
    }
    if (is_last) return available.end;
    input_.store().demand(available.end + 1);
    return std::nullopt;
  }

  Chunk load(Range range, const LoadRequest& request) override {
    Chunk chunk{range};
    const std::uint64_t begin = input_.next_line_start(range.begin, range.end);
    if (begin == range.end) return chunk;
    const std::uint64_t end = input_.next_line_start(range.end, input_.store().extent().ready);
    if (end - begin > most_chunk_text) refuse_chunk();

    const device::HostMemory text = request.borrow(end - begin);
    const io::LineBlock lines(input_.store(), begin, {text.get(), end - begin}, *pool_);
    learn(end - begin, lines.count());

    ChunkSize& size = chunk.size;
    size = {lines.count(), end - begin, (end - begin) / lines.count()};
    device::HostMemory spans;
    // The longest line is known only with the spans, so a chunk may be cut again after them.
    for (bool has_longest = false;; has_longest = true) {
      const std::uint64_t before = size.count;
      while (size.count > 1 && !request.fits(size)) {
        size.count /= 2;
        size.text_bytes = lines.bytes_in_first(size.count);
        chunk.range.end = begin + size.text_bytes;
      }
      if (has_longest && size.count == before) break;
      if (!spans) spans = request.borrow(size.count * sizeof(LineSpan));
      const std::span written(reinterpret_cast<LineSpan*>(spans.get()), size.count);
      size.longest = lines.write_spans(written);
      if (size.longest > io::longest_line_bytes) {
        input_.refuse_long_line(begin + std::ranges::max(written, {}, &LineSpan::length).start);
      }
    }

    chunk.files = input_.files_starting_in(begin, begin + size.text_bytes);
    for (io::FileStart& file : chunk.files) file.offset -= begin;
    chunk.inputs = empty_batch(size.count, index_ + 1);
    chunk.inputs.columns[column_of({index_})] = {.values = {text, size.text_bytes},
                                                 .spans = {spans, size.count * sizeof(LineSpan)}};
    return chunk;
  }

  void release_before(std::uint64_t position) override { input_.store().release_before(position); }

 private:
  [[noreturn]] static void refuse_chunk() {
    throw Error(ErrorKind::arguments, "a chunk of lines must stay under 4 GiB: lower --chunk");
  }

  void learn(std::uint64_t bytes, std::uint64_t lines) {
    constexpr double kept = 0.75;
    const std::scoped_lock lock(mutex_);
    recent_bytes_ = kept * recent_bytes_ + static_cast<double>(bytes);
    recent_lines_ = kept * recent_lines_ + static_cast<double>(lines);
  }

  std::size_t index_;
  std::shared_ptr<ThreadPool> pool_;
  io::LineInput input_;
  bool has_sampled_ = false;
  Range scan_;
  std::uint64_t scanned_lines_ = 0;

  mutable std::mutex mutex_;
  double recent_bytes_ = 100;
  double recent_lines_ = 1;
};

}  // namespace

std::shared_ptr<Source> open_line_source(job::Plan& plan, const io::ReadContext& context) {
  const std::size_t input = plan.first_input();
  const job::Buffer& buffer = plan.buffers[input];
  plan.scope.set(buffer.name() + "_width", std::uint64_t{1});
  return std::make_shared<LineSource>(buffer, input, context);
}

}  // namespace clyoke::exec
