#include "io/lines/letter_masks.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace clyoke::io {
namespace {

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

}  // namespace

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

}  // namespace clyoke::io
