#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/file/input_file.h"
#include "io/store/byte_store.h"

// Inputs as plain bytes: read where they lie if they can be, and else through a Spool.
namespace clyoke::io {

/// A run of a store's bytes: a range of a plain file, or what a function makes of one.
struct Segment {
  using Decode = std::function<void(std::uint64_t offset, std::span<std::byte> into)>;

  std::uint64_t size = 0;
  std::shared_ptr<const InputFile> file;
  std::uint64_t file_offset = 0;
  /// Stands in for the file if set. Any thread may call it, with an offset within the segment.
  Decode decode;
  /// May give what `decode` does as memory that can be kept, or else null.
  std::function<std::shared_ptr<const std::byte>()> share;

  void read(std::uint64_t offset, std::span<std::byte> into) const {
    decode ? decode(offset, into) : file->read(file_offset + offset, into);
  }
};

/// Plain files, read where they lie. Everything is ready from the start.
class FileStore final : public ByteStore {
 public:
  /// Only before anything reads the store.
  void append(Segment segment);

  Extent extent() const override;
  void read(std::uint64_t offset, std::span<std::byte> into) const override;
  std::shared_ptr<const std::byte> map(std::uint64_t offset, std::size_t size) const override;
  std::optional<std::uint64_t> file_offset(std::uint64_t offset) const override;
  std::shared_ptr<const std::byte> share(std::uint64_t offset, std::size_t size) const override;

 private:
  std::size_t segment_at(std::uint64_t offset) const;

  std::vector<Segment> segments_;
  /// Where each segment starts, and then the store's size.
  std::vector<std::uint64_t> starts_ = {0};
};

/// The files one after the other, never parsed or unpacked. "-" is standard input.
std::unique_ptr<ByteStore> open_bytes(const std::vector<std::string>& paths,
                                      const ReadContext& context);

/// Throws ErrorKind::input, naming `name`, if `bytes` exceeds `most_bytes`.
void check_limit(const std::string& name, std::uint64_t bytes, std::uint64_t most_bytes);

/// All that is or will be in `store`. Throws ErrorKind::input, naming `name`, as soon as it is
/// known to exceed `most_bytes`.
std::vector<std::byte> read_all(ByteStore& store, const std::string& name, std::uint64_t most_bytes,
                                const ReadContext& context);

}  // namespace clyoke::io
