#include "io/lines/lines.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "io/file/encoding.h"
#include "io/file/unpack.h"
#include "io/lines/line_block.h"
#include "io/memory/memory_input.h"
#include "io/store/spool.h"

namespace clyoke::io {
namespace {

constexpr std::byte line_feed{'\n'};

/// A line at the limit may still be followed by a carriage return.
constexpr std::uint64_t most_bytes_before_line_feed = longest_line_bytes + 1;

[[noreturn]] void refuse_long_line_in(std::string_view name) {
  refuse_input(name, "a line is longer than the limit of {} MiB", longest_line_bytes >> 20);
}

/// Text that starts so and has no line feed at all would be misread as one line.
bool has_bare_returns(std::string_view head) {
  head = head.substr(0, 4096);
  return !looks_binary(head) && std::ranges::count(head, '\r') > 1;
}

[[noreturn]] void refuse_bare_returns(std::string_view name) {
  refuse_input(name, "its lines end with CR alone; convert them with tr '\\r' '\\n'");
}

bool finds_line_feed(Stream& stream) {
  for (auto ahead = stream.peek(1); !ahead.empty(); ahead = stream.peek(1)) {
    if (ahead.find('\n') != std::string_view::npos) return true;
    stream.skip(ahead.size());
  }
  return false;
}

}  // namespace

LineInput::LineInput(const std::vector<std::string>& paths, const ReadContext& context)
    : context_(context), store_(std::make_unique<KeptStore>(open(paths, context))) {}

void LineInput::rewind() {
  store_.reset();
  store_ = std::make_unique<KeptStore>(spool(rewindable_));
}

std::unique_ptr<ByteStore> LineInput::open(const std::vector<std::string>& paths,
                                           const ReadContext& context) {
  if (names_memory(paths, context)) {
    if (comes_in_pieces(paths, context)) {
      add_file_start(0, paths.front());
      return spool_pieces(paths.front(), {.is_text = true}, context);
    }
    auto store = std::make_unique<FileStore>();
    for (const std::string& name : paths) {
      append_in_place(*store, borrowed_segment(name, {}, context), name);
    }
    return store;
  }
  InputFiles files = open_files(paths);
  if (auto store = read_in_place(files, context)) return store;
  if (all_plain(files)) rewindable_ = files;
  return spool(std::move(files));
}

std::unique_ptr<ByteStore> LineInput::spool(InputFiles files) {
  file_starts_.clear();
  // next_line_start looks at the byte before a chunk.
  constexpr std::uint64_t lookback = 1;
  return std::make_unique<Spool>(
      std::move(files),
      [this](const InputFile&, Stream& file, SpoolWriter& writer) { spool_file(file, writer); },
      context_, lookback);
}

/// Null if any file needs the spool. Every plain file has its encoding checked either way.
std::unique_ptr<ByteStore> LineInput::read_in_place(const InputFiles& files,
                                                    const ReadContext& context) {
  bool needs_spool = false;
  auto store = std::make_unique<FileStore>();
  for (const auto& file : files) {
    std::optional<FileStream> stream;
    if (file->is_plain()) stream.emplace(file);
    if (!stream || unpack(*stream, Packed::formatted, context.was_once_misread.get())) {
      needs_spool = true;
      continue;
    }
    const std::uint64_t begin = file->begin() + begin_text(*stream);
    if (append_in_place(*store, {file->end() - begin, file, begin}, file->name()) &&
        has_bare_returns(stream->peek(1)) && !finds_line_feed(*stream)) {
      refuse_bare_returns(file->name());
    }
  }
  return needs_spool ? nullptr : std::move(store);
}

/// Returns whether it had to add a line feed.
bool LineInput::append_in_place(FileStore& store, const Segment& text, const std::string& name) {
  if (text.size == 0) return false;
  add_file_start(store.extent().ready, name);
  store.append(text);
  std::byte last{};
  text.read(text.size - 1, {&last, 1});
  if (last == line_feed) return false;
  store.append({.size = 1, .decode = [](std::uint64_t, auto into) { into[0] = line_feed; }});
  return true;
}

void LineInput::spool_file(Stream& file, SpoolWriter& writer) {
  const std::unique_ptr<Stream> unpacked = unpack(file);
  Stream& text = unpacked ? *unpacked : file;
  begin_text(text);
  if (text.peek(1).empty()) return;
  add_file_start(writer.written(), text.name());

  const bool starts_with_returns = has_bare_returns(text.peek(1));
  const std::uint64_t file_start = writer.written();
  std::uint64_t line_start = file_start;
  for (auto got = writer.append_some(text); !got.empty(); got = writer.append_some(text)) {
    if (const void* last = memrchr(got.data(), '\n', got.size())) {
      const std::size_t whole = static_cast<const std::byte*>(last) - got.data() + 1;
      line_start = writer.written() - got.size() + whole;
      writer.publish(line_start);
    }
    if (writer.written() - line_start > most_bytes_before_line_feed) {
      refuse_long_line_in(text.name());
    }
  }
  if (line_start == writer.written()) return;
  if (line_start == file_start && starts_with_returns) refuse_bare_returns(text.name());
  writer.append({&line_feed, 1});
  writer.publish(writer.written());
}

void LineInput::add_file_start(std::uint64_t offset, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  file_starts_.push_back({offset, name});
}

std::vector<FileStart> LineInput::files_starting_in(std::uint64_t begin, std::uint64_t end) const {
  const std::scoped_lock lock(mutex_);
  const auto first = std::ranges::lower_bound(file_starts_, begin, {}, &FileStart::offset);
  return {first, std::ranges::lower_bound(first, file_starts_.end(), end, {}, &FileStart::offset)};
}

std::uint64_t LineInput::next_line_start(std::uint64_t offset, std::uint64_t limit) const {
  if (offset >= limit) return limit;
  if (offset == 0) return 0;
  constexpr std::size_t most_step = std::size_t{1} << 20;
  std::vector<std::byte> seen;
  std::size_t step = 1024;
  for (std::uint64_t at = offset - 1; at + 1 < limit; at += seen.size()) {
    if (at + 1 - offset > most_bytes_before_line_feed) refuse_long_line(offset);
    seen.resize(std::min<std::uint64_t>(step, limit - 1 - at));
    store_->read(at, seen);
    if (const void* found = std::memchr(seen.data(), '\n', seen.size())) {
      return at + (static_cast<const std::byte*>(found) - seen.data()) + 1;
    }
    step = std::min(4 * step, most_step);
  }
  return limit;
}

void LineInput::refuse_long_line(std::uint64_t offset) const {
  const std::vector<FileStart> earlier = files_starting_in(0, offset + 1);
  refuse_long_line_in(earlier.empty() ? "the input" : earlier.back().name);
}

Lines read_lines(const std::string& path, const ReadContext& context) {
  const LineInput input({path}, context);
  Lines lines;
  lines.text = read_all(input.store(), path, std::numeric_limits<std::uint32_t>::max(), context);
  const LineBlock block(lines.text, *context.pool);
  lines.spans.resize(block.count());
  lines.longest = block.write_spans(lines.spans);
  if (lines.longest > longest_line_bytes) input.refuse_long_line(0);
  return lines;
}

}  // namespace clyoke::io
