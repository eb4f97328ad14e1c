#pragma once

#include <vector>

#include "io/file/input_file.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

/// A run of a store's bytes: a range of a plain file, or what a function makes of one.
struct Segment {
  using Decode = std::function<void(std::uint64_t offset, std::span<std::byte> into)>;

  std::uint64_t size = 0;
  std::shared_ptr<const InputFile> file;
  std::uint64_t file_offset = 0;
  /// Stands in for the file if set. Any thread may call it, with an offset within the segment.
  Decode decode;

  void read(std::uint64_t offset, std::span<std::byte> into) const;
};

/// All of a borrowed buffer.
Segment segment_of(const std::shared_ptr<const BorrowedBuffer>& borrowed);

/// The borrowed buffers that `paths` name, or none if they name files. Throws if they name some of
/// each.
std::vector<std::shared_ptr<const BorrowedBuffer>> borrowed_buffers_named(
    const std::vector<std::string>& paths, const ReadContext& context);

/// Plain files, read where they lie. Everything is ready from the start.
class FileStore final : public ByteStore {
 public:
  explicit FileStore(std::vector<Segment> segments);

  Extent extent() const override;
  void read(std::uint64_t offset, std::span<std::byte> into) const override;
  std::shared_ptr<const std::byte> map(std::uint64_t offset, std::size_t size) const override;
  std::optional<std::uint64_t> file_offset(std::uint64_t offset) const override;
  void release_before(std::uint64_t /*offset*/) override {}
  void demand(std::uint64_t /*offset*/) override {}

 private:
  std::size_t segment_at(std::uint64_t offset) const;

  std::vector<Segment> segments_;
  /// Where each segment starts, and then the store's size.
  std::vector<std::uint64_t> starts_;
};

}  // namespace clyoke::io
