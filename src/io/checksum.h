#pragma once

#include <cstdint>
#include <string_view>

namespace clyoke::io {

/// The CRC-32 of some earlier bytes, whose own is `so_far`, followed by `bytes`.
std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace clyoke::io
