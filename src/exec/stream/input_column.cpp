#include "exec/stream/input_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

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
      store_(std::make_unique<io::KeptStore>(std::move(store))),
      file_row_(std::move(file_row)),
      width_(job::named_size(plan.scope, buffer_.name() + "_width")),
      stored_bytes_(job::checked_product(
          width_, job::scalars_per_element(buffer_) * size_of(buffer_.type.scalar), buffer_)),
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
  alignment_ = 1;
  if (cut.how != job::Cutting::shifted || buffer_.spec->is_updated) return;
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
  if (!is_whole_) store_->release_before(first_row_for(record) * stored_bytes_);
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

void InputColumn::load(Chunk& chunk, const LoadRequest& request, ThreadPool& pool) const {
  const io::Extent held = extent();
  const std::uint64_t own_end = rows_covering(cut_, chunk.range.end);
  const std::uint64_t first = first_row_for(chunk.range.begin);
  // An input that is shorter than the others may have no row for this chunk.
  const std::uint64_t end =
      std::max(is_whole_ ? held.ready : std::min(own_end + cut_.after, held.ready), first);
  const std::uint64_t zeros_before =
      declared_halo_.before - std::min(declared_halo_.before, chunk.range.begin);
  const std::uint64_t zeros_after =
      declared_halo_.after == 0 ? 0 : own_end + declared_halo_.after - end;
  const std::uint64_t rows = zeros_before + (end - first) + zeros_after;
  chunk.rows.at(index_) = {first, rows, held.complete ? std::optional(held.ready) : std::nullopt};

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
    if (column.values.memory) return;
  }

  const device::HostMemory memory = request.borrow(size);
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
