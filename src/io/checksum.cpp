#include "io/checksum.h"

#include <zlib.h>

namespace clyoke::io {

std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far) {
  // To zlib, a null pointer means to start again.
  if (bytes.empty()) return so_far;
  return static_cast<std::uint32_t>(
      crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace clyoke::io
