#pragma once

#include <cstddef>

#include "device/memory.h"

namespace clyoke::device {

/// Every device can begin a region at a multiple of this.
inline constexpr std::size_t region_alignment = 4096;

/// Part of `whole`, which a kernel sees as a buffer of its own.
Memory region_of(const Memory& whole, std::size_t offset, std::size_t size);

}  // namespace clyoke::device
