#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "clyoke/error.h"

namespace cl {
class Buffer;
}

namespace clyoke::device {

/// Memory that kernels can take. It belongs to one device.
using Memory = std::shared_ptr<const cl::Buffer>;

/// A driver's failure that asking for less memory might avoid.
struct MemoryRefused : Error {
  explicit MemoryRefused(const std::string& message) : Error(ErrorKind::device, message) {}
};

/// Every device can begin a region at a multiple of this.
inline constexpr std::size_t region_alignment = 4096;

/// Part of `whole`, which a kernel sees as a buffer of its own.
Memory region_of(const Memory& whole, std::size_t offset, std::size_t size);

inline constexpr std::size_t page_bytes = 4096;

/// Host memory that begins on a page.
using HostMemory = std::shared_ptr<std::byte>;

/// Ordinary pages, with a spare one at each end so that a kernel's near miss does not crash.
HostMemory allocate_pages(std::size_t size);

}  // namespace clyoke::device
