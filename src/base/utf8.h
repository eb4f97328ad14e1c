#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace clyoke {

/// How many bytes the first character of `text` has, or 0 if they are not well formed.
inline std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  // These bounds leave out long forms, surrogates and what lies beyond U+10FFFF.
  const unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < least || byte(1) > most) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

/// How many bytes at the start of `text` are ASCII, in whole words of eight.
inline std::size_t ascii_words(std::string_view text) {
  std::size_t size = 0;
  for (std::uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, text.data() + size, sizeof word);
    if ((word & 0x8080'8080'8080'8080) != 0) break;
  }
  return size;
}

/// How many bytes at the start of `text` are well formed.
inline std::size_t utf8_prefix(std::string_view text) {
  std::size_t size = 0;
  while ((size += ascii_words(text.substr(size))) < text.size()) {
    const std::size_t length = utf8_length(text.substr(size));
    if (length == 0) break;
    size += length;
  }
  return size;
}

}  // namespace clyoke
