#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace clyoke::io {

/// The bytes that one mask covers.
inline constexpr std::size_t mask_bytes = 64;

/// Sets a bit in `masks` for each byte of `piece` that is `letter`, and returns the masks written.
std::span<const std::uint64_t> write_masks(std::span<const std::byte> piece, char letter,
                                           std::uint64_t* masks);

std::uint32_t count_bits(std::span<const std::uint64_t> masks);

}  // namespace clyoke::io
