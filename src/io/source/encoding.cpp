#include "io/source/encoding.h"

#include <string>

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

[[noreturn]] void refuse_encoding(const Stream& stream, const std::string& encoding) {
  refuse_input(stream.name(), "the text is " + encoding +
                                  "; save it as UTF-8, or convert it with " + "iconv -f " +
                                  encoding + " -t UTF-8");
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

}  // namespace clyoke::io
