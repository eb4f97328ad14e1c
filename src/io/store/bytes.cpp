#include "io/store/bytes.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/store/file_store.h"
#include "io/store/spool.h"

namespace clyoke::io {
namespace {

void spool_bytes(const InputFile& /*file*/, Stream& stream, SpoolWriter& writer) {
  while (!writer.append_some(stream).empty()) writer.publish(writer.written());
}

void read_in_parallel(const ByteStore& store, std::uint64_t offset, std::span<std::byte> into,
                      const ReadContext& context) {
  constexpr std::size_t piece_bytes = std::size_t{4} << 20;
  context.for_each((into.size() + piece_bytes - 1) / piece_bytes, [&](std::size_t index) {
    const std::size_t start = index * piece_bytes;
    store.read(offset + start, into.subspan(start, std::min(piece_bytes, into.size() - start)));
  });
}

}  // namespace

std::unique_ptr<ByteStore> open_bytes(const std::vector<std::string>& paths,
                                      const ReadContext& context) {
  std::vector<Segment> segments;
  for (const auto& borrowed : borrowed_buffers_named(paths, context))
    segments.push_back(segment_of(borrowed));
  InputFiles files = segments.empty() ? open_files(paths) : InputFiles();
  if (!all_plain(files)) return std::make_unique<Spool>(std::move(files), spool_bytes, context);
  for (const auto& file : files) {
    segments.push_back({file->size(), file, file->begin()});
  }
  return std::make_unique<FileStore>(std::move(segments));
}

void check_limit(const std::string& name, std::uint64_t bytes, std::uint64_t most_bytes) {
  if (bytes <= most_bytes) return;
  refuse_input(name, fmt::format("holds more than the limit of {} bytes", most_bytes));
}

std::vector<std::byte> read_all(ByteStore& store, const std::string& name, std::uint64_t most_bytes,
                                const ReadContext& context) {
  std::vector<std::byte> bytes;
  while (true) {
    const Extent extent = store.extent();
    check_limit(name, extent.ready, most_bytes);
    const std::size_t held = bytes.size();
    bytes.resize(extent.ready);
    read_in_parallel(store, held, std::span(bytes).subspan(held), context);
    if (extent.complete) return bytes;
    store.release_before(extent.ready);
    store.wait_beyond(extent.ready);
  }
}

}  // namespace clyoke::io
