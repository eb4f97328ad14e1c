#include "io/file/encoding.h"

#include <algorithm>
#include <bit>

namespace clyoke::io {
namespace {

using namespace std::string_view_literals;

/// Text in wide units with no mark: nearly every unit is zeros but for the byte at `place`.
bool has_wide_units(std::string_view head, std::size_t unit_bytes, std::size_t place) {
  const std::size_t units = head.size() / unit_bytes;
  std::size_t matching = 0;
  for (std::size_t i = 0; i < units; ++i) {
    const std::string_view unit = head.substr(i * unit_bytes, unit_bytes);
    matching += unit.find_first_not_of('\0') == place && unit.find_last_not_of('\0') == place;
  }
  return units >= 4 && matching * 10 >= units * 9;
}

[[noreturn]] void refuse_encoding(const Stream& stream, std::string_view encoding) {
  refuse_input(stream.name(),
               "the text is {0}; save it as UTF-8, or convert it with iconv -f {0} -t UTF-8",
               encoding);
}

/// A character may be cut off at the end.
bool has_utf8_structure(std::string_view text) {
  int owed = 0;
  for (const char letter : text) {
    const int high_bits = std::countl_one(static_cast<unsigned char>(letter));
    if ((high_bits == 1) != (owed > 0) || high_bits > 4) return false;
    owed = high_bits == 1 ? owed - 1 : std::max(high_bits - 1, 0);
  }
  return true;
}

/// Allows a few accented letters of an 8-bit encoding.
bool has_only_text_bytes(std::string_view text) {
  const std::size_t high =
      std::ranges::count_if(text, [](unsigned char byte) { return byte > 127; });
  return !looks_binary(text) && (high * 20 <= text.size() || has_utf8_structure(text));
}

}  // namespace

std::size_t begin_text(Stream& stream) {
  if (stream.starts_with("\xff\xfe\0\0"sv) || stream.starts_with("\0\0\xfe\xff"sv)) {
    refuse_encoding(stream, "UTF-32");
  }
  if (stream.starts_with("\xff\xfe") || stream.starts_with("\xfe\xff")) {
    refuse_encoding(stream, "UTF-16");
  }
  const std::string_view head = stream.peek(1).substr(0, 512);
  if (has_wide_units(head, 2, 0)) refuse_encoding(stream, "UTF-16LE");
  if (has_wide_units(head, 2, 1)) refuse_encoding(stream, "UTF-16BE");
  if (has_wide_units(head, 4, 0)) refuse_encoding(stream, "UTF-32LE");
  if (has_wide_units(head, 4, 3)) refuse_encoding(stream, "UTF-32BE");

  constexpr std::string_view mark = "\xef\xbb\xbf";
  if (!stream.starts_with(mark)) return 0;
  stream.skip(mark.size());
  return mark.size();
}

bool looks_binary(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) {
    constexpr unsigned char dos_end_of_file = 0x1a;
    constexpr unsigned char escape = 0x1b;
    return byte < '\t' || (byte > '\r' && byte < ' ' && byte != dos_end_of_file && byte != escape);
  });
}

bool looks_like_text(Stream& stream) {
  constexpr std::size_t enough = 4096;
  // A slow pipe of binary values must not wait for more.
  if (!has_only_text_bytes(stream.peek(1).substr(0, enough))) return false;
  const std::string_view head = stream.peek(enough).substr(0, enough);
  const auto holds = [&](std::string_view any) { return head.find_first_of(any) != head.npos; };
  const bool is_numbers = head.find_first_not_of("0123456789+-.eE,;|\" \t") == head.npos;
  return has_only_text_bytes(head) && holds("0123456789aeiou") && (holds("\r\n") || is_numbers);
}

}  // namespace clyoke::io
