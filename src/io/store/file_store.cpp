#include "io/store/file_store.h"

#include <algorithm>

#include "clyoke/error.h"

namespace clyoke::io {

void Segment::read(std::uint64_t offset, std::span<std::byte> into) const {
  if (decode) {
    decode(offset, into);
  } else {
    file->read(file_offset + offset, into);
  }
}

Segment segment_of(const std::shared_ptr<const BorrowedBuffer>& borrowed) {
  return {.size = borrowed->size(), .decode = std::bind_front(&BorrowedBuffer::read, borrowed)};
}

std::vector<std::shared_ptr<const BorrowedBuffer>> borrowed_buffers_named(
    const std::vector<std::string>& paths, const ReadContext& context) {
  std::vector<std::shared_ptr<const BorrowedBuffer>> borrowed_buffers;
  for (const std::string& path : paths) {
    if (context.borrowed_buffers.contains(path))
      borrowed_buffers.push_back(context.borrowed_buffers.at(path));
  }
  if (!borrowed_buffers.empty() && borrowed_buffers.size() < paths.size()) {
    throw Error(ErrorKind::arguments, "one buffer cannot be fed from both files and memory");
  }
  return borrowed_buffers;
}

FileStore::FileStore(std::vector<Segment> segments) : segments_(std::move(segments)), starts_{0} {
  for (const Segment& segment : segments_) starts_.push_back(starts_.back() + segment.size);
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

std::size_t FileStore::segment_at(std::uint64_t offset) const {
  return std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
}

}  // namespace clyoke::io
