#include "io/store/bytes.h"

#include <algorithm>

#include "clyoke/error.h"
#include "io/memory/memory_input.h"
#include "io/store/spool.h"

namespace clyoke::io {

void FileStore::append(Segment segment) {
  starts_.push_back(starts_.back() + segment.size);
  segments_.push_back(std::move(segment));
}

Extent FileStore::extent() const {
  return {.ready = starts_.back(), .complete = true, .expected = starts_.back()};
}

void FileStore::read(std::uint64_t offset, std::span<std::byte> into) const {
  if (offset + into.size() > starts_.back()) {
    throw Error(ErrorKind::input, "a read went beyond the end of the input");
  }
  while (!into.empty()) {
    const std::size_t index = segment_at(offset);
    const std::size_t size = std::min<std::uint64_t>(into.size(), starts_[index + 1] - offset);
    segments_[index].read(offset - starts_[index], into.first(size));
    offset += size;
    into = into.subspan(size);
  }
}

std::shared_ptr<const std::byte> FileStore::map(std::uint64_t offset, std::size_t size) const {
  const std::optional<std::uint64_t> place = file_offset(offset);
  const std::size_t index = segment_at(offset);
  if (!place || offset + size > starts_[index + 1]) return nullptr;
  return segments_[index].file->map(*place, size);
}

std::optional<std::uint64_t> FileStore::file_offset(std::uint64_t offset) const {
  const std::size_t index = segment_at(offset);
  if (index == segments_.size() || segments_[index].decode) return std::nullopt;
  return segments_[index].file_offset + offset - starts_[index];
}

std::shared_ptr<const std::byte> FileStore::share(std::uint64_t offset, std::size_t size) const {
  const std::size_t index = segment_at(offset);
  if (index == segments_.size() || offset + size > starts_[index + 1] || !segments_[index].share)
    return nullptr;
  std::shared_ptr<const std::byte> whole = segments_[index].share();
  const std::byte* const first = whole ? whole.get() + (offset - starts_[index]) : nullptr;
  return {std::move(whole), first};
}

std::size_t FileStore::segment_at(std::uint64_t offset) const {
  return std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
}

std::unique_ptr<ByteStore> open_bytes(const std::vector<std::string>& paths,
                                      const ReadContext& context) {
  auto store = std::make_unique<FileStore>();
  if (names_memory(paths, context)) {
    if (comes_in_pieces(paths, context)) return spool_pieces(paths.front(), {}, context);
    for (const std::string& name : paths) store->append(borrowed_segment(name, {}, context));
    return store;
  }
  InputFiles files = open_files(paths);
  const auto copy = [](const InputFile&, Stream& stream, SpoolWriter& writer) {
    while (!writer.append_some(stream).empty()) writer.publish(writer.written());
  };
  if (!all_plain(files)) return std::make_unique<Spool>(std::move(files), copy, context);
  for (const auto& file : files) store->append({file->size(), file, file->begin()});
  return store;
}

void check_limit(const std::string& name, std::uint64_t bytes, std::uint64_t most_bytes) {
  if (bytes <= most_bytes) return;
  refuse_input(name, "holds more than the limit of {} bytes", most_bytes);
}

std::vector<std::byte> read_all(ByteStore& store, const std::string& name, std::uint64_t most_bytes,
                                const ReadContext& context) {
  constexpr std::size_t piece_bytes = std::size_t{4} << 20;
  std::vector<std::byte> bytes;
  while (true) {
    const Extent extent = store.extent();
    check_limit(name, extent.ready, most_bytes);
    const std::size_t held = bytes.size();
    bytes.resize(extent.ready);
    context.for_each((bytes.size() - held + piece_bytes - 1) / piece_bytes, [&](std::size_t index) {
      const std::size_t start = held + index * piece_bytes;
      store.read(start, {&bytes[start], std::min(piece_bytes, bytes.size() - start)});
    });
    if (extent.complete) return bytes;
    store.release_before(extent.ready);
    store.wait_beyond(extent.ready);
  }
}

}  // namespace clyoke::io
