#include "io/file/archive_kind.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <optional>

#include "data/array.h"
#include "io/file/encoding.h"

namespace clyoke::io {
namespace {

using namespace std::string_view_literals;

struct ArchiveSignature {
  /// Compares as many bytes as both have.
  bool agrees_with(std::string_view head) const {
    for (std::size_t at = 0; at < std::min(head.size(), magic.size()); ++at) {
      if (((head[at] ^ magic[at]) & (at == variant_at ? 0xf0 : 0xff)) != 0) return false;
    }
    return true;
  }

  std::string_view extension;
  std::string_view magic;
  /// The byte whose low four bits hold a level or a version.
  std::optional<std::size_t> variant_at = std::nullopt;
};

constexpr auto archive_signatures = std::to_array<ArchiveSignature>({
    {".gz", "\x1f\x8b"},
    {".zst", "\x28\xb5\x2f\xfd", 0},
    {".zst", "\x50\x2a\x4d\x18", 0},  // a skippable frame
    {".xz", "\xfd\x37zXZ\0"sv},
    {".lzma", "\x5d\0\0"sv},
    {".bz2", "BZh91AY&SY", 3},
    {".bz2", "BZh9\x17\x72\x45\x38\x50\x90", 3},  // an empty one
    {".zip", "PK\x03\x04"},
    {".zip", "PK\x05\x06"},  // an empty one
    {".zip", "PK\x07\x08"},  // a split one
    {".lz4", "\x04\x22\x4d\x18"},
    {".lz4", "\x02\x21\x4c\x18"},  // the legacy format
    {".Z", "\x1f\x9d"},
    {".7z", "7z\xbc\xaf\x27\x1c"},
    {".rar", "Rar!\x1a\x07"},
    {".lz", "LZIP\x01"},
    {".lzo", "\x89LZO\0"sv},
    {".sz", "\xff\x06\0\0sNaPpY"sv},
});

/// The next `size` bytes, or fewer if the stream ends first or has brought a whole line.
std::string_view peek_up_to(Stream& stream, std::size_t size) {
  std::string_view head = stream.peek(1);
  for (std::size_t had = 0; had < head.size() && head.size() < size; head = stream.peek(had + 1)) {
    if (head.find_first_of("\r\n", had) != head.npos) break;
    had = head.size();
  }
  return head.substr(0, size);
}

/// The format has no magic, and its first byte differs with the options. A dictionary's size and
/// the content's follow, and then a zero.
bool has_lzma_header(std::string_view head) {
  constexpr int property_values = 9 * 5 * 5;
  if (head.size() < 14 || static_cast<unsigned char>(head[0]) >= property_values) return false;
  std::uint32_t dictionary = 0;
  for (int at = 4; at >= 1; --at)
    dictionary = dictionary << 8 | static_cast<unsigned char>(head[at]);
  if (dictionary < 4096 || dictionary >> std::countr_zero(dictionary) > 3) return false;
  return head.substr(10, 4) == "\0\0\0\0"sv || head.substr(10, 4) == "\xff\xff\xff\0"sv;
}

/// It is only the two blocks of zeros that end any tar, which GNU tar pads to twenty.
bool is_empty_tar(Stream& stream) {
  constexpr std::size_t padded = 10240;
  std::string_view head = stream.peek(1);
  for (std::size_t had = 0; had < head.size(); head = stream.peek(had + 1)) {
    if (head.size() > padded || head.find_first_not_of('\0', had) != head.npos) return false;
    had = head.size();
  }
  return head.size() == 1024 || head.size() == padded;
}

}  // namespace

bool has_tar_header(Stream& stream) {
  // The oldest format has no magic, but every one has this checksum.
  constexpr std::size_t block_bytes = 512;
  constexpr std::size_t sum_at = 148;
  constexpr std::size_t sum_bytes = 8;
  const std::string_view block = peek_up_to(stream, block_bytes);
  if (block.size() < block_bytes || block.find('\0') == block.npos) return false;
  std::string_view field = block.substr(sum_at, sum_bytes);
  while (field.starts_with(' ')) field.remove_prefix(1);
  int stated = 0;
  if (std::from_chars(field.begin(), field.end(), stated, 8).ec != std::errc()) return false;
  int unsigned_sum = 0;
  int signed_sum = 0;
  for (std::size_t at = 0; at < block_bytes; ++at) {
    const char byte = at >= sum_at && at < sum_at + sum_bytes ? ' ' : block[at];
    unsigned_sum += static_cast<unsigned char>(byte);
    signed_sum += static_cast<signed char>(byte);
  }
  return stated == unsigned_sum || stated == signed_sum;
}

std::string_view kind_of_archive(Stream& stream) {
  const std::string_view head = peek_up_to(stream, 14);
  for (const ArchiveSignature& signature : archive_signatures) {
    if (head.size() >= signature.magic.size() && signature.agrees_with(head)) {
      return signature.extension;
    }
  }
  const bool could_be_lzma = has_lzma_header(head);
  // Tar comes first, since the zeros after a short name can pass for an lzma header.
  if (has_tar_header(stream) || is_empty_tar(stream)) return ".tar";
  return could_be_lzma ? ".lzma" : "";
}

std::string kind_of_file(Stream& file) {
  const std::string_view kind = kind_of_archive(file);
  if (!kind.empty()) return std::string(kind);
  const std::string named = extension_of(file.name());
  const std::string_view head = file.peek(0);
  for (const ArchiveSignature& signature : archive_signatures) {
    if (signature.extension != named || head.size() >= signature.magic.size()) continue;
    if (signature.agrees_with(head)) refuse_input(file.name(), "the archive is cut off");
  }
  const bool is_told = named == ".tar" || named == ".cpio" || named == ".br" || named == ".zz";
  return is_told && looks_binary(head) ? named : "";
}

}  // namespace clyoke::io
