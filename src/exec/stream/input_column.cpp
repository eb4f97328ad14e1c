#include "exec/stream/input_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/pages.h"
#include "clyoke/error.h"
#include "exec/stream/cut_rules.h"

namespace clyoke::exec {
namespace {

/// Less than this is quicker to copy than to map.
constexpr std::uint64_t least_mapped_bytes = std::uint64_t{256} << 10;
/// Small, so that the pool's threads finish a chunk together.
constexpr std::uint64_t read_piece_bytes = std::uint64_t{256} << 10;

}  // namespace

InputColumn::InputColumn(const job::Plan& plan, std::size_t index,
                         std::unique_ptr<io::ByteStore> store, Shape file_row)
    : index_(index),
      buffer_(plan.buffers[index]),
      store_(std::move(store)),
      lines_(dynamic_cast<const io::LineStore*>(store_.get())),
      file_row_(std::move(file_row)),
      width_(job::named_size(plan.scope, buffer_.name() + "_width")),
      stored_bytes_(lines_ != nullptr ? sizeof(LineSpan)
                                      : job::checked_product(width_,
                                                             job::scalars_per_element(buffer_) *
                                                                 size_of(buffer_.type.scalar),
                                                             buffer_)),
      declared_halo_(job::halo_of(buffer_, plan.scope)) {
  adopt({});
}

std::string InputColumn::label() const {
  return fmt::format("'{}' ({})", buffer_.name(), buffer_.files[0]);
}

void InputColumn::adopt(const job::Cut& cut) {
  cut_ = cut_of(cut, index_);
  if (cut.how == job::Cutting::for_chunks) {
    cut_ = {.before = declared_halo_.before, .after = declared_halo_.after};
  }
  is_whole_ = cut.how == job::Cutting::whole;
  has_whole_spans_ = cut.has_whole_spans;
  alignment_ = 1;
  if (cut.how != job::Cutting::shifted || buffer_.spec->is_updated || lines_ != nullptr) return;
  // A kernel may cast its pointer to a wider type, so a halo must not spoil the alignment.
  alignment_ = buffer_alignment / std::gcd(buffer_alignment, width_ * buffer_.element_size);
  // The kernels then count from some earlier cut, before which no row may lie.
  if (cut.margin) alignment_ = std::gcd(alignment_, rows_within(cut_, cut.multiple));
}

io::Extent InputColumn::extent() const {
  io::Extent extent = store_->extent();
  if (extent.complete && extent.ready % stored_bytes_ != 0) {
    const std::size_t scalar = size_of(buffer_.type.scalar);
    throw Error(ErrorKind::input,
                fmt::format("{} holds {} {}, which do not make whole records of {}", label(),
                            extent.ready / scalar, scalar == 1 ? "bytes" : "values",
                            stored_bytes_ / scalar));
  }
  extent.ready /= stored_bytes_;
  if (extent.expected) *extent.expected /= stored_bytes_;
  return extent;
}

std::optional<std::uint64_t> InputColumn::rows_in_all() const {
  if (const io::Extent held = extent(); held.complete) return held.ready;
  const auto stated = store_->stated_size();
  return stated ? std::optional(*stated / stored_bytes_) : std::nullopt;
}

std::uint64_t InputColumn::records_served_by(std::uint64_t rows) const {
  if (rows < cut_.after) return 0;
  if (cut_.rows == 0) return UINT64_MAX;
  return rows_within({.rows = cut_.records, .records = cut_.rows}, rows - cut_.after);
}

void InputColumn::demand(std::uint64_t end) const {
  store_->demand((rows_covering(cut_, end) + cut_.after) * stored_bytes_);
}

std::uint64_t InputColumn::first_row_for(std::uint64_t record) const {
  const std::uint64_t own = rows_within(cut_, record);
  const std::uint64_t needed = own - std::min(own, cut_.before);
  return needed - needed % alignment_;
}

void InputColumn::release_before(std::uint64_t record) const {
  const std::uint64_t row = first_row_for(record);
  // Aligned text may begin within some earlier lines.
  const std::uint64_t kept =
      lines_ != nullptr && has_whole_spans_ ? std::min(row, buffer_alignment) : 0;
  if (!is_whole_) store_->release_before((row - kept) * stored_bytes_);
}

std::uint64_t InputColumn::aligned_for_mapping(std::uint64_t begin, std::uint64_t end) const {
  if ((end - begin) * stored_bytes_ < least_mapped_bytes || end < cut_.before || alignment_ > 1) {
    return end;
  }
  const auto offset = store_->file_offset((end - cut_.before) * stored_bytes_);
  const std::uint64_t reach = std::min(buffer_alignment, (end - begin) / 32);
  for (std::uint64_t back = 0; offset && back < reach; ++back) {
    if ((*offset - back * stored_bytes_) % buffer_alignment == 0) return end - back;
  }
  return end;
}

Range InputColumn::rows_for(Range records) const {
  const std::uint64_t ready = extent().ready;
  const std::uint64_t first = first_row_for(records.begin);
  const std::uint64_t end =
      is_whole_ ? ready : std::min(rows_covering(cut_, records.end) + cut_.after, ready);
  // An input that is shorter than the others may have no row for this chunk.
  return {first, std::max(end, first)};
}

void InputColumn::measure(Range records, ChunkSize& size) const {
  if (lines_ == nullptr) return;
  const Range rows = rows_for(records);
  const io::LinesExtent text = lines_->measure(rows.begin, rows.size());
  size.text_bytes += text.bytes;
  size.longest = std::max(size.longest, text.longest);
}

void InputColumn::load_lines(Chunk& chunk, Range rows, const LoadRequest& request,
                             ThreadPool& pool) const {
  const io::LinesExtent text = lines_->measure(rows.begin, rows.size());
  check_chunk_of_text(text.bytes);
  if (has_whole_spans_) check_spans_reach(text.first_byte + text.bytes);
  const std::uint64_t base = has_whole_spans_ ? text.first_byte : 0;
  // Where the kernels count from the input's start, the text keeps its alignment too.
  const std::uint64_t lead = base % buffer_alignment;
  const std::uint64_t bytes = lead + text.bytes;
  const std::uint64_t span_bytes = rows.size() * sizeof(LineSpan);
  const Column& column = chunk.inputs.columns[column_of({index_})] = {
      .values = {request.borrow(bytes), bytes}, .spans = {request.borrow(span_bytes), span_bytes}};
  lines_->copy_before(rows.begin, column.values.writable().first(lead), pool);
  lines_->copy(rows.begin, column.spans.writable<LineSpan>(), static_cast<std::uint32_t>(base),
               column.values.writable().data() + lead, pool);
  ChunkText& own =
      chunk.texts.at(index_) = {{text.first_byte - lead, bytes}, base - lead, text.longest};
  if (extent().complete) own.bytes.in_all = lines_->text_bytes();
}

void InputColumn::load(Chunk& chunk, const LoadRequest& request, ThreadPool& pool) const {
  const std::uint64_t own_end = rows_covering(cut_, chunk.range.end);
  const Range held = rows_for(chunk.range);
  const std::uint64_t first = held.begin;
  const std::uint64_t end = held.end;
  const std::uint64_t zeros_before =
      declared_halo_.before - std::min(declared_halo_.before, chunk.range.begin);
  const std::uint64_t zeros_after =
      declared_halo_.after == 0 ? 0 : own_end + declared_halo_.after - end;
  const std::uint64_t rows = zeros_before + (end - first) + zeros_after;
  chunk.rows.at(index_) = {first, rows, rows_in_all()};
  if (lines_ != nullptr) return load_lines(chunk, held, request, pool);

  const std::uint64_t offset = first * stored_bytes_;
  const std::uint64_t stored = (end - first) * stored_bytes_;
  const std::uint64_t size = rows * width_ * buffer_.element_size;
  const Scalar type = buffer_.type.scalar;
  Column& column = chunk.inputs.columns[column_of({index_})];
  column = {type, width_ * buffer_.element_size / size_of(type), {nullptr, size}};

  if (request.may_map && !buffer_.spec->is_updated && stored == size &&
      size >= least_mapped_bytes &&
      store_->file_offset(offset).value_or(1) % buffer_alignment == 0) {
    column.values.memory = store_->map(offset, size);
    if (column.values.memory) return fault_in(column.values.view(), PageUse::reading, pool);
  }

  if (request.may_share && !buffer_.spec->is_updated && stored == size &&
      size >= least_mapped_bytes) {
    column.values.memory = store_->share(offset, size);
    if (column.values.memory && request.may_share(index_, column.values.memory.get())) return;
  }

  const bool has_place = request.place && buffer_.spec->is_updated;
  device::HostMemory memory = has_place ? request.place(index_, offset, size) : nullptr;
  if (!memory) memory = request.borrow(size);
  std::byte* const into = memory.get() + zeros_before * stored_bytes_;
  std::memset(memory.get(), 0, zeros_before * stored_bytes_);
  std::memset(into + stored, 0, zeros_after * stored_bytes_);
  pool.for_each((stored + read_piece_bytes - 1) / read_piece_bytes, [&](std::size_t piece) {
    const std::uint64_t at = piece * read_piece_bytes;
    store_->read(offset + at, {into + at, std::min(read_piece_bytes, stored - at)});
  });
  job::pad_triples(buffer_, memory.get(), rows * width_);
  column.values.memory = memory;
}

}  // namespace clyoke::exec
