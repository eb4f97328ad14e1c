#include "io/npy/binary_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "io/file/encoding.h"
#include "io/file/unpack.h"
#include "io/store/kept_store.h"

namespace clyoke::io {
namespace {

/// Values that are converted at a time, so that they stay in cache.
constexpr std::size_t batch_values = std::size_t{16} << 10;
constexpr std::size_t reordered_band_bytes = std::size_t{32} << 20;

StoredType raw_type(Stream& stream, const ArrayRequest& request) {
  if (stream.starts_with(npy_file_magic)) {
    refuse_input(stream.name(), "is a NumPy file, not raw values; pass --input-format npy");
  }
  // Any text is also a valid run of one-byte values, so there the user's word decides.
  const bool is_meant = request.format == ArrayFormat::raw && size_of(request.type) == 1;
  if (!is_meant && looks_like_text(stream)) {
    refuse_input(stream.name(), "holds text, not raw values; pass --input-format text{}",
                 size_of(request.type) == 1 ? ", or raw to take its bytes" : "");
  }
  return {raw_type_of_extension(without_archive_extension(stream.name())).value_or(request.type)};
}

void read_converted(const InputFile& file, std::uint64_t start, const Converter& converter,
                    std::uint64_t offset, std::span<std::byte> into) {
  thread_local std::vector<std::byte> scratch(batch_values * sizeof(long double));
  const std::size_t size = converter.converted_size();
  while (!into.empty()) {
    const std::uint64_t first = offset / size;
    const bool is_partial = offset % size != 0 || into.size() < size;
    const std::size_t count = is_partial ? 1 : std::min(batch_values, into.size() / size);
    const auto stored = std::span(scratch).first(count * converter.stored_size());
    file.read(start + first * converter.stored_size(), stored);
    std::array<std::byte, sizeof(double)> single{};
    converter.convert(stored, is_partial ? single.data() : into.data(), first);
    const std::size_t made = std::min(count * size - offset % size, into.size());
    if (is_partial) std::memcpy(into.data(), &single[offset % size], made);
    offset += made;
    into = into.subspan(made);
  }
}

/// Copies `stream`, or a little over `most_bytes` of it, into a file that has no name.
InputFile copy_to_temporary_file(Stream& stream, std::uint64_t most_bytes) {
  const Descriptor copy = nameless_file();
  std::uint64_t copied = 0;
  while (copied <= most_bytes && !stream.peek(1).empty()) {
    const std::string_view ahead = stream.peek(1);
    append_to_copy(copy, std::as_bytes(std::span(ahead)));
    copied += ahead.size();
    stream.skip(ahead.size());
  }
  return {fmt::format("/dev/fd/{}", copy.get()), true};
}

}  // namespace

BinaryArray::BinaryArray(Stream& stream, ArrayFormat format, const ArrayRequest& request)
    : header_(format == ArrayFormat::npy ? std::optional(read_npy_header(stream)) : std::nullopt),
      converter_{header_ ? header_->type : raw_type(stream, request), request.type, stream.name(),
                 header_ ? header_->shape : Shape()} {}

std::optional<Segment> BinaryArray::in_place(const std::shared_ptr<const InputFile>& file) const {
  const std::uint64_t start = file->begin() + (header_ ? header_->size : 0);
  check_size(file->end() - start);
  if (header_ && header_->is_fortran_order) return std::nullopt;
  const std::uint64_t values = (file->end() - start) / converter_.stored_size();
  Segment segment = {values * converter_.converted_size(), file, start};
  if (converter_.changes_nothing()) return segment;
  segment.decode = [file, start, converter = converter_](std::uint64_t offset,
                                                         std::span<std::byte> into) {
    read_converted(*file, start, converter, offset, into);
  };
  return segment;
}

void BinaryArray::spool(Stream& stream, const InputFile* plain, SpoolWriter& writer,
                        ThreadPool& pool) const {
  if (header_) writer.expect(header_->values * converter_.converted_size());
  if (!header_ || !header_->is_fortran_order) {
    spool_in_order(stream, writer);
  } else if (plain != nullptr) {
    spool_reordered(*plain, plain->begin() + header_->size, writer, pool);
  } else {
    const InputFile copy =
        copy_to_temporary_file(stream, header_->values * converter_.stored_size());
    spool_reordered(copy, 0, writer, pool);
  }
}

void BinaryArray::check_size(std::uint64_t stored_bytes) const {
  const std::size_t size = converter_.stored_size();
  if (!header_) {
    if (stored_bytes % size == 0) return;
    refuse_input(converter_.name,
                 "its {} bytes are not a whole number of {}-byte values; it is "
                 "cut off or holds another type",
                 stored_bytes, size);
  }
  if (stored_bytes < header_->values * size) {
    refuse_input(converter_.name, "the file is cut off: it holds {} of the {} values in its shape",
                 stored_bytes / size, header_->values);
  }
  if (stored_bytes > header_->values * size) {
    refuse_input(converter_.name, "more data follows the {} values in its shape", header_->values);
  }
}

void BinaryArray::spool_in_order(Stream& stream, SpoolWriter& writer) const {
  const std::size_t size = converter_.stored_size();
  const std::uint64_t start = writer.written();
  const std::uint64_t row_bytes = row_values() * converter_.converted_size();
  std::uint64_t taken = 0;
  const auto take = [&](std::size_t bytes) {
    taken += bytes;
    if (header_ && taken > header_->values * size) check_size(taken);
  };
  while (true) {
    if (converter_.changes_nothing()) {
      const std::size_t got = writer.append_some(stream).size();
      if (got == 0) break;
      take(got);
    } else {
      const std::string_view ahead = stream.peek(size);
      std::string stored(ahead.substr(0, ahead.size() - ahead.size() % size));
      if (stored.empty()) break;
      stream.skip(stored.size());
      const std::uint64_t first = taken / size;
      // Before converting, since a value beyond the shape has no index to be refused by.
      take(stored.size());
      append(std::as_writable_bytes(std::span(stored)), first, writer);
    }
    writer.publish(writer.written() - (writer.written() - start) % row_bytes);
  }
  check_size(taken + stream.peek(0).size());
}

void BinaryArray::spool_reordered(const InputFile& file, std::uint64_t offset, SpoolWriter& writer,
                                  ThreadPool& pool) const {
  check_size(file.end() - offset);
  const FortranArray array = {&file, offset, header_->shape, converter_.stored_size()};
  const std::uint64_t rows = header_->shape[0];
  const std::uint64_t row_bytes = row_values() * array.value_size;
  const std::uint64_t band_rows = std::max<std::uint64_t>(reordered_band_bytes / row_bytes, 1);
  std::vector<std::byte> band;
  for (std::uint64_t row = 0; row < rows; row += band_rows) {
    band.resize(std::min(band_rows, rows - row) * row_bytes);
    array.read_rows(row, band, pool);
    append(band, row * row_values(), writer);
    writer.publish(writer.written());
  }
}

void BinaryArray::append(std::span<std::byte> stored, std::uint64_t first,
                         SpoolWriter& writer) const {
  if (converter_.changes_nothing()) return writer.append(stored);
  const std::size_t size = converter_.stored_size();
  std::vector<std::byte> converted;
  for (std::size_t done = 0; done < stored.size() / size; done += batch_values) {
    const std::size_t count = std::min(batch_values, stored.size() / size - done);
    converted.resize(count * converter_.converted_size());
    converter_.convert(stored.subspan(done * size, count * size), converted.data(), first + done);
    writer.append(converted);
  }
}

std::uint64_t BinaryArray::row_values() const {
  return header_ && header_->values > 1 ? header_->values / header_->shape[0] : 1;
}

}  // namespace clyoke::io
