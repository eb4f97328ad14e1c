#include "io/lines/line_block.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "clyoke/error.h"

namespace clyoke::io {
namespace {

/// The bytes that one mask covers.
constexpr std::size_t mask_bytes = 64;
/// Small enough to be searched while it is still in a core's cache.
constexpr std::size_t line_piece_bytes = std::size_t{256} << 10;
constexpr std::size_t piece_masks = line_piece_bytes / mask_bytes;

/// A bit for each `letter` in 64 bytes.
std::uint64_t mask_of(const std::byte* bytes, char letter) {
  std::uint64_t mask = 0;
#ifdef __SSE2__
  for (std::size_t i = 0; i < mask_bytes; i += 16) {
    const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + i));
    mask |=
        static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8(letter))))
        << i;
  }
#else
  // Eight bytes at a time: mark those that equal the letter, then gather the marks.
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  for (std::size_t i = 0; i < mask_bytes; i += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof word);
    word ^= std::uint64_t{0x0101010101010101} * letter;
    const std::uint64_t marks = ~(((word & low_bits) + low_bits) | word | low_bits);
    mask |= ((marks >> 7) * 0x0102040810204080 >> 56) << i;
  }
#endif
  return mask;
}

/// Sets a bit for each byte of `piece` that is `letter`, and returns the masks written.
std::span<const std::uint64_t> write_masks(std::span<const std::byte> piece, char letter,
                                           std::uint64_t* masks) {
  std::size_t count = 0;
  for (; piece.size() >= mask_bytes; piece = piece.subspan(mask_bytes)) {
    masks[count++] = mask_of(piece.data(), letter);
  }
  std::array<std::byte, mask_bytes> tail{};
  std::ranges::copy(piece, tail.begin());
  if (!piece.empty()) masks[count++] = mask_of(tail.data(), letter);
  return {masks, count};
}

/// Vectorises, where std::popcount would be a library call on baseline x86-64.
std::uint32_t count_bits(std::span<const std::uint64_t> masks) {
  std::uint64_t count = 0;
  for (std::uint64_t bits : masks) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
    for (const int shift : {8, 16, 32}) bits += bits >> shift;
    count += bits & 0x7f;
  }
  return static_cast<std::uint32_t>(count);
}

/// Writes `end_of` each bit's number, and returns the end of the list. It may write one more.
template <int Stride, class EndOf>
std::uint32_t* list_bits(std::uint64_t mask, std::uint32_t* ends, const EndOf& end_of) {
  // Several at a time, because a branch for each line would be mispredicted on most masks.
  constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;
  do {
    for (int i = 0; i < Stride; ++i) {
      *ends = end_of(std::countr_zero(mask | top_bit));
      ends += mask != 0;
      mask &= mask - 1;
    }
  } while (mask != 0);
  return ends;
}

/// `returns` is null if there are none.
template <int Stride>
void list_ends(std::span<const std::uint64_t> feeds, const std::uint64_t* returns,
               std::uint32_t* ends) {
  std::uint64_t carry = 0;
  for (std::uint32_t i = 0; i < feeds.size(); ++i) {
    const std::uint32_t base = i * std::uint32_t{mask_bytes};
    if (returns == nullptr) {
      ends = list_bits<Stride>(feeds[i], ends, [&](int bit) { return 2 * (base + bit); });
      continue;
    }
    const std::uint64_t after_return = returns[i] << 1 | std::exchange(carry, returns[i] >> 63);
    ends = list_bits<Stride>(feeds[i], ends, [&](int bit) {
      return 2 * (base + bit) + static_cast<std::uint32_t>(after_return >> bit & 1);
    });
  }
}

std::size_t count_pieces(std::size_t bytes) {
  if (bytes > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(ErrorKind::input, "a block of lines must be smaller than 4 GiB");
  }
  return (bytes + line_piece_bytes - 1) / line_piece_bytes;
}

template <class Byte>
std::span<Byte> piece_of(std::span<Byte> text, std::size_t index) {
  text = text.subspan(index * line_piece_bytes);
  return text.first(std::min(text.size(), line_piece_bytes));
}

/// Where the next line starts, after a line end of the piece at `index`.
std::uint32_t start_after(std::size_t index, std::uint32_t end) {
  return static_cast<std::uint32_t>(index * line_piece_bytes) + end / 2 + 1;
}

}  // namespace

std::uint64_t count_line_feeds(std::span<const std::byte> text) {
  std::array<std::uint64_t, 256> masks;
  std::uint64_t count = 0;
  while (!text.empty()) {
    const std::size_t size = std::min(text.size(), masks.size() * mask_bytes);
    count += count_bits(write_masks(text.first(size), '\n', masks.data()));
    text = text.subspan(size);
  }
  return count;
}

LineBlock::LineBlock(std::size_t bytes, ThreadPool& pool)
    : pool_(&pool),
      pieces_(count_pieces(bytes)),
      marks_(std::make_unique_for_overwrite<std::uint64_t[]>(pieces_.size() * 2 * piece_masks)) {}

LineBlock::LineBlock(const ByteStore& store, std::uint64_t offset, std::span<std::byte> text,
                     ThreadPool& pool)
    : LineBlock(text.size(), pool) {
  pool.for_each(pieces_.size(), [&](std::size_t index) {
    store.read(offset + index * line_piece_bytes, piece_of(text, index));
    mark_line_ends(text, index);
  });
  number_lines(text);
}

LineBlock::LineBlock(std::span<const std::byte> text, ThreadPool& pool)
    : LineBlock(text.size(), pool) {
  pool.for_each(pieces_.size(), [&](std::size_t index) { mark_line_ends(text, index); });
  number_lines(text);
}

void LineBlock::mark_line_ends(std::span<const std::byte> text, std::size_t index) {
  const std::span<const std::byte> bytes = piece_of(text, index);
  std::uint64_t* const marks = &marks_[index * 2 * piece_masks];
  Piece& piece = pieces_[index];
  piece.bytes = bytes.size();
  piece.lines = count_bits(write_masks(bytes, '\n', marks));
  if (piece.lines == 0) return;
  const auto* const last = static_cast<const std::byte*>(memrchr(bytes.data(), '\n', bytes.size()));
  piece.next_start = static_cast<std::uint32_t>(last + 1 - text.data());
  piece.has_returns = std::memchr(bytes.data(), '\r', bytes.size()) != nullptr;
  if (piece.has_returns) write_masks(bytes, '\r', marks + piece_masks);
}

void LineBlock::number_lines(std::span<const std::byte> text) {
  if (!text.empty() && text.back() != std::byte{'\n'}) {
    throw Error(ErrorKind::input, "an input file changed while it was being read");
  }
  std::uint32_t start = 0;
  for (std::size_t index = 0; index < pieces_.size(); ++index) {
    Piece& piece = pieces_[index];
    piece.first_line = count_;
    piece.first_start = start;
    piece.follows_return = index > 0 && text[index * line_piece_bytes - 1] == std::byte{'\r'};
    count_ += piece.lines;
    start = std::max(start, piece.next_start);
  }
}

/// For each line feed, twice its place in the piece, plus one if a carriage return precedes it.
/// The list lasts until this thread's next call.
const std::uint32_t* LineBlock::list_line_ends(std::size_t index) const {
  thread_local const auto ends =
      std::make_unique_for_overwrite<std::uint32_t[]>(line_piece_bytes + 1);
  const Piece& piece = pieces_[index];
  const std::uint64_t* const marks = &marks_[index * 2 * piece_masks];
  const std::span feeds(marks, (piece.bytes + mask_bytes - 1) / mask_bytes);
  const auto list = piece.lines > 4 * feeds.size() ? list_ends<8> : list_ends<2>;
  list(feeds, piece.has_returns ? marks + piece_masks : nullptr, ends.get());
  if (piece.follows_return && ends[0] == 0) ends[0] = 1;
  return ends.get();
}

std::size_t LineBlock::pieces_holding(std::uint64_t lines) const {
  return std::ranges::lower_bound(pieces_, lines, {}, &Piece::first_line) - pieces_.begin();
}

std::uint64_t LineBlock::bytes_in_first(std::uint64_t lines) const {
  lines = std::min(lines, count_);
  if (lines == 0) return 0;
  const std::size_t index = pieces_holding(lines) - 1;
  return start_after(index, list_line_ends(index)[lines - 1 - pieces_[index].first_line]);
}

std::uint32_t LineBlock::write_spans(std::span<LineSpan> spans) const {
  std::vector<std::uint32_t> longest(pieces_holding(spans.size()));
  pool_->for_each(longest.size(), [&](std::size_t index) {
    const Piece& piece = pieces_[index];
    const std::size_t lines = std::min<std::size_t>(piece.lines, spans.size() - piece.first_line);
    if (lines == 0) return;
    const std::uint32_t* const ends = list_line_ends(index);
    LineSpan* const into = &spans[piece.first_line];
    std::uint32_t most = 0;
    const auto write = [&](std::size_t line, std::uint32_t start) {
      const std::uint32_t length = start_after(index, ends[line]) - 1 - ends[line] % 2 - start;
      into[line] = {start, length};
      most = std::max(most, length);
    };
    write(0, piece.first_start);
    for (std::size_t line = 1; line < lines; ++line) {
      write(line, start_after(index, ends[line - 1]));
    }
    longest[index] = most;
  });
  return longest.empty() ? 0 : std::ranges::max(longest);
}

}  // namespace clyoke::io
