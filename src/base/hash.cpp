#include "base/hash.h"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <array>

namespace clyoke {

void Hash::add_bytes(std::span<const std::byte> bytes) {
  const XXH128_hash_t own = XXH3_128bits(bytes.data(), bytes.size());
  const std::array<std::uint64_t, 4> both = {high_, low_, own.high64, own.low64};
  const XXH128_hash_t chained = XXH3_128bits(both.data(), sizeof(both));
  high_ = chained.high64;
  low_ = chained.low64;
}

std::string Hash::hex() const {
  return fmt::format("{:016x}{:016x}", high_, low_);
}

}  // namespace clyoke
