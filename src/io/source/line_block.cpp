#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "clyoke/error.h"
#include "io/source/lines.h"

namespace clyoke::io {
namespace {

/// Small enough to be searched while it is still in a core's cache.
constexpr std::size_t line_piece_bytes = std::size_t{256} << 10;
constexpr std::size_t mask_bytes = 64;

/// A bit for each line feed in 64 bytes.
std::uint64_t line_feed_mask(const std::byte* bytes) {
  std::uint64_t mask = 0;
#ifdef __SSE2__
  for (std::size_t i = 0; i < mask_bytes; i += 16) {
    const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + i));
    mask |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8('\n'))))
            << i;
  }
#else
  // Eight bytes at a time: mark those that equal a line feed, then gather the marks.
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  for (std::size_t i = 0; i < mask_bytes; i += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof word);
    word ^= 0x0a0a0a0a0a0a0a0a;
    const std::uint64_t marks = ~(((word & low_bits) + low_bits) | word | low_bits);
    mask |= ((marks >> 7) * 0x0102040810204080 >> 56) << i;
  }
#endif
  return mask;
}

/// Writes the places of a mask's bits and returns the end of them. It may write one more.
std::uint32_t* write_places(std::uint64_t mask, std::uint32_t base, std::uint32_t* places) {
  // Two at a time, because a branch for each line would be mispredicted on most masks.
  constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;
  do {
    for (int i = 0; i < 2; ++i) {
      *places = base + std::countr_zero(mask | top_bit);
      places += mask != 0;
      mask &= mask - 1;
    }
  } while (mask != 0);
  return places;
}

/// A line feed at the piece's first byte is never marked as following a carriage return.
std::vector<std::uint32_t> find_line_ends(std::span<const std::byte> piece) {
  thread_local const auto scratch =
      std::make_unique_for_overwrite<std::array<std::uint32_t, line_piece_bytes + 1>>();
  std::uint32_t* const places = scratch->data();
  std::uint32_t* end = places;
  std::uint32_t at = 0;
  for (; at + mask_bytes <= piece.size(); at += mask_bytes) {
    end = write_places(line_feed_mask(&piece[at]), at, end);
  }
  std::array<std::byte, mask_bytes> tail{};
  std::ranges::copy(piece.subspan(at), tail.begin());
  end = write_places(line_feed_mask(tail.data()), at, end);

  const bool has_returns = std::memchr(piece.data(), '\r', piece.size()) != nullptr;
  for (std::uint32_t& place : std::span(places, end)) {
    place = 2 * place + (has_returns && place > 0 && piece[place - 1] == std::byte{'\r'});
  }
  return {places, end};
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

LineBlock::LineBlock(const ByteStore& store, std::uint64_t offset, std::span<std::byte> text,
                     ThreadPool& pool)
    : pool_(&pool), pieces_(count_pieces(text.size())) {
  pool.for_each(pieces_.size(), [&](std::size_t index) {
    store.read(offset + index * line_piece_bytes, piece_of(text, index));
    pieces_[index].ends = find_line_ends(piece_of(text, index));
  });
  number_lines(text);
}

LineBlock::LineBlock(std::span<const std::byte> text, ThreadPool& pool)
    : pool_(&pool), pieces_(count_pieces(text.size())) {
  pool.for_each(pieces_.size(), [&](std::size_t index) {
    pieces_[index].ends = find_line_ends(piece_of(text, index));
  });
  number_lines(text);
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
    if (piece.ends.empty()) continue;
    if (index > 0 && piece.ends[0] == 0 && text[index * line_piece_bytes - 1] == std::byte{'\r'}) {
      piece.ends[0] = 1;
    }
    count_ += piece.ends.size();
    start = start_after(index, piece.ends.back());
  }
}

std::uint64_t LineBlock::count() const {
  return count_;
}

std::size_t LineBlock::pieces_holding(std::uint64_t lines) const {
  return std::ranges::lower_bound(pieces_, lines, {}, &Piece::first_line) - pieces_.begin();
}

std::uint64_t LineBlock::bytes_in_first(std::uint64_t lines) const {
  lines = std::min(lines, count_);
  if (lines == 0) return 0;
  const std::size_t index = pieces_holding(lines) - 1;
  return start_after(index, pieces_[index].ends[lines - 1 - pieces_[index].first_line]);
}

std::uint32_t LineBlock::write_spans(std::span<LineSpan> spans) const {
  std::vector<std::uint32_t> longest(pieces_holding(spans.size()));
  pool_->for_each(longest.size(), [&](std::size_t index) {
    const Piece& piece = pieces_[index];
    const std::size_t lines = std::min(piece.ends.size(), spans.size() - piece.first_line);
    if (lines == 0) return;
    const std::uint32_t* const ends = piece.ends.data();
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
