#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <shared_mutex>

#include "clyoke/error.h"
#include "exec/stream/cut_rules.h"
#include "exec/stream/source.h"
#include "io/lines/line_block.h"
#include "io/lines/line_index.h"
#include "job/cutting.h"

namespace clyoke::exec {
namespace {

constexpr std::uint64_t sampled_bytes = std::uint64_t{64} << 10;
/// What is counted at a time: enough for every thread, and little enough to notice a cancellation.
constexpr std::uint64_t least_counted = std::uint64_t{1} << 20;
constexpr std::uint64_t most_counted = std::uint64_t{256} << 20;

/// Where the cut allows it, a chunk is any range of bytes, and its lines are found as it loads.
/// Otherwise they are numbered beforehand, and chunks end where lines do.
class LineSource : public Source {
 public:
  LineSource(const job::Buffer& buffer, std::size_t buffer_index, const io::ReadContext& context)
      : buffer_(buffer_index),
        pool_(context.pool),
        input_(buffer.files, context),
        index_(store(), *pool_) {}

  bool is_spooled() const override { return store().is_spooled(); }

  void adopt(const job::Plan& plan, std::uint64_t most_kept) override {
    const std::scoped_lock lock(adopting_);
    cut_ = plan.cut;
    halo_ = cut_of(cut_, buffer_);
    lookahead_ = lookahead_of(plan);
    is_numbered_ = job::needs_first(plan) || is_whole(plan) || cut_.how == job::Cutting::shifted ||
                   cut_.multiple > 1 || lookahead_ > 0;
    // Nearly every kernel on lines may leave its text, so a disk would slow all their pipes down.
    most_kept = std::min(most_kept, cut_.has_strays ? most_text_bytes : io::KeptStore::head_bytes);
    store().keep_up_to(cut_.may_escape && !input_.can_rewind() ? most_kept : 0);
    const io::Extent all = store().extent();
    if (all.complete && cut_.has_whole_spans) check_spans_reach(all.ready);
  }

  bool count_on() override {
    if (store().has_lost_any() && input_.can_rewind()) {
      const std::scoped_lock lock(adopting_);
      input_.rewind();
      index_ = {store(), *pool_};
    }
    store().keep_all();
    if (index_.begin() > 0) index_ = {store(), *pool_};
    const io::Extent all = store().extent();
    index_.count_to(std::min(all.ready, index_.end() + most_counted));
    if (all.full) store().release_before(index_.end());
    if (all.complete && index_.end() == all.ready) records_ = index_.lines();
    return records_.has_value();
  }

  std::map<std::size_t, InputSize> sizes() override {
    return {{buffer_, {index_.lines(), store().extent().ready}}};
  }

  io::Extent extent() override {
    const io::Extent extent = store().extent();
    if (!has_sampled_ && extent.ready > 0) {
      std::vector<std::byte> text(std::min(extent.ready, sampled_bytes));
      store().read(0, text);
      learn(text.size(), std::max<std::uint64_t>(io::count_line_feeds(text), 1));
      has_sampled_ = true;
    }
    return extent;
  }

  std::optional<std::uint64_t> known_records() override { return records_; }

  double units_per_record() const override {
    const std::scoped_lock lock(mutex_);
    return recent_bytes_ / recent_lines_;
  }

  std::optional<std::uint64_t> cut(Range available, bool is_last, std::uint64_t size,
                                   Multiple multiple) override {
    if (!is_numbered_ && !multiple.is_required) {
      return available.begin + std::min(size, available.size());
    }
    const std::uint64_t step = allowed_size(cut_, 1, multiple.is_required ? multiple.records : 1);
    const auto lines = static_cast<std::uint64_t>(static_cast<double>(size) / units_per_record());
    return cut_lines(available, is_last, allowed_size(cut_, lines, step), step);
  }

  std::optional<std::uint64_t> cut_records(Range available, bool is_last,
                                           std::uint64_t records) override {
    records = allowed_size(cut_, records);
    return cut_lines(available, is_last, records, records);
  }

  LinePlace locate(Range range) override {
    if (!is_numbered_) return {};
    const std::uint64_t first = index_.line_at(range.begin);
    const std::uint64_t end = index_.line_at(range.end);
    const std::uint64_t before = std::min(halo_.before, first);
    const std::uint64_t after = std::min(halo_.after, index_.lines() - end);
    const io::Extent all = store().extent();
    return {
        first,
        before,
        after,
        {index_.start_of(first - before), index_.start_of(end + after)},
        std::min(lookahead_, index_.lines() - end),
        all.complete && index_.end() == all.ready ? std::optional(index_.lines()) : std::nullopt};
  }

  Chunk load(Range range, const LoadRequest& request) override {
    const std::shared_lock lock(adopting_);
    const io::Extent all = store().extent();
    if (cut_.how == job::Cutting::whole && range.size() != all.ready) refuse_stale_chunk();
    LinePlace place = request.lines;
    if (!is_numbered_) {
      place.text.begin = input_.next_line_start(range.begin, range.end);
      if (place.text.begin == range.end) return {range};
      place.text.end = input_.next_line_start(range.end, all.ready);
    }
    check_chunk_of_text(place.text.size());
    if (cut_.has_whole_spans) check_spans_reach(place.text.end);
    Chunk chunk = load_lines(range, place, request);
    if (all.complete && chunk.size.count > 0) chunk.texts.back().bytes.in_all = all.ready;
    return chunk;
  }

  void release_before(std::uint64_t position) override {
    if (cut_.how == job::Cutting::whole) return;
    if (is_numbered_) {
      index_.count_to(position);
      const std::uint64_t line = std::min(index_.line_at(position), index_.lines());
      // The position may lie within a line, whose start is then needed to number the next.
      const std::uint64_t needed = line - std::min(line, halo_.before + 1);
      position = index_.forget_before(needed);
      position -= position % buffer_alignment;
    } else if (index_.begin() < position && position <= index_.end()) {
      index_.forget_before(std::min(index_.line_at(position), index_.lines()));
    }
    store().release_before(position);
  }

 private:
  io::KeptStore& store() const { return input_.store(); }

  /// Ends a chunk after `wanted` lines. If they have not come yet, a multiple of `step` will do.
  std::optional<std::uint64_t> cut_lines(Range available, bool is_last, std::uint64_t wanted,
                                         std::uint64_t step) {
    const io::Extent all = store().extent();
    if (!is_numbered_ && (available.begin < index_.begin() || available.begin > index_.end())) {
      index_ = {store(), *pool_, input_.next_line_start(available.begin, all.ready)};
    }
    index_.count_to(cut_.how == job::Cutting::whole ? available.end : available.begin);
    if (cut_.how == job::Cutting::whole) return available.end;
    const std::uint64_t first = index_.line_at(std::max(available.begin, index_.begin()));
    const std::uint64_t ahead = std::max(halo_.after, lookahead_);
    wanted = std::min(wanted, most_text_bytes);
    count_lines_to(first + wanted + ahead, all.ready, available.begin);

    const bool has_ended = all.complete && index_.end() == all.ready;
    const std::uint64_t usable = index_.lines() - std::min(index_.lines(), has_ended ? 0 : ahead);
    std::uint64_t lines = std::min(wanted, usable - std::min(usable, first));
    const auto reaches_end = [&] { return index_.start_of(first + lines) >= available.end; };
    if (is_last && (first > index_.lines() || reaches_end())) return available.end;
    if (lines > 0 && reaches_end()) lines = index_.line_at(available.end) - first;
    lines -= lines % step;
    if (lines > 0) return index_.start_of(first + lines);
    store().demand(all.ready + 1);
    return std::nullopt;
  }

  /// Counts until that line starts, or all that is `ready`, for a chunk that starts at `begin`.
  void count_lines_to(std::uint64_t line, std::uint64_t ready, std::uint64_t begin) {
    while (index_.lines() < line && index_.end() < ready) {
      check_chunk_of_text(index_.end() - std::min(begin, index_.end()));
      const double guess = static_cast<double>(line - index_.lines()) * units_per_record();
      const auto bytes = static_cast<std::uint64_t>(std::min<double>(guess, most_counted));
      index_.count_to(std::min(ready, index_.end() + std::max(bytes, least_counted)));
    }
  }

  Chunk load_lines(Range range, const LinePlace& place, const LoadRequest& request) {
    // Where the kernels count from the input's start, the text keeps its alignment too.
    const std::uint64_t begin = place.text.begin;
    const std::uint64_t lead = cut_.has_whole_spans ? begin % buffer_alignment : 0;
    const device::HostMemory text = request.borrow(lead + place.text.size());
    store().read(begin - lead, {text.get(), lead});
    const io::LineBlock lines(store(), begin, {text.get() + lead, place.text.size()}, *pool_);
    learn(place.text.size(), lines.count());

    const std::uint64_t own = lines.count() - place.before - place.after;
    if (own == 0) return {range};
    Chunk chunk{range, {own, lead + place.text.size(), place.text.size() / lines.count()}};
    ChunkSize& size = chunk.size;
    const auto held = [&] {
      return std::min(lines.count(), place.before + size.count + halo_.after);
    };
    device::HostMemory spans;
    std::span<LineSpan> written;
    // The longest line is known only with the spans, so a chunk may be cut again after them.
    for (bool has_longest = false;; has_longest = true) {
      const std::uint64_t tried = size.count;
      while (shorter_size(cut_, size.count) &&
             (size.count > cut_.most_records || !request.fits(size))) {
        size.count = allowed_size(cut_, size.count / 2);
        size.text_bytes = lead + lines.bytes_in_first(held());
        chunk.range.end = begin + lines.bytes_in_first(place.before + size.count);
      }
      if (has_longest && size.count == tried) break;
      if (!spans) spans = request.borrow(held() * sizeof(LineSpan));
      written = {reinterpret_cast<LineSpan*>(spans.get()), held()};
      size.longest = lines.write_spans(written);
      if (size.longest > io::longest_line_bytes) {
        input_.refuse_long_line(begin + std::ranges::max(written, {}, &LineSpan::length).start);
      }
    }

    chunk.files = input_.files_starting_in(begin + lines.bytes_in_first(place.before),
                                           begin + lines.bytes_in_first(place.before + size.count));
    if (cut_.has_whole_spans) {
      for (LineSpan& span : written) span.start += static_cast<std::uint32_t>(begin);
    }
    for (io::FileStart& file : chunk.files) file.offset -= begin - lead;
    chunk.first = place.first;
    chunk.following = std::min(lookahead_, place.following + own - size.count);
    chunk.texts.resize(buffer_ + 1);
    chunk.texts.back() = {
        {begin - lead, size.text_bytes}, cut_.has_whole_spans ? begin - lead : 0, size.longest};
    chunk.rows.resize(buffer_ + 1);
    chunk.rows.back() = {place.first - place.before, written.size(), place.lines_in_all};
    chunk.inputs = empty_batch(size.count, buffer_ + 1);
    chunk.inputs.columns[column_of({buffer_})] = {.values = {text, size.text_bytes},
                                                  .spans = {spans, written.size_bytes()}};
    return chunk;
  }

  void learn(std::uint64_t bytes, std::uint64_t lines) {
    constexpr double kept = 0.75;
    const std::scoped_lock lock(mutex_);
    recent_bytes_ = kept * recent_bytes_ + static_cast<double>(bytes);
    recent_lines_ = kept * recent_lines_ + static_cast<double>(lines);
  }

  std::size_t buffer_;
  std::shared_ptr<ThreadPool> pool_;
  io::LineInput input_;
  /// Unless lines are numbered, it may start anywhere.
  io::LineIndex index_;
  std::optional<std::uint64_t> records_;
  bool has_sampled_ = false;

  /// Attempts under an earlier cut may still be loading.
  std::shared_mutex adopting_;
  job::Cut cut_;
  job::BufferCut halo_;
  std::uint64_t lookahead_ = 0;
  bool is_numbered_ = false;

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
