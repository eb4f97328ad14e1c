#pragma once

#include <cstddef>
#include <memory>

namespace cl {
class Buffer;
}

namespace clyoke::device {

/// Memory that kernels can take. It belongs to one device.
using Memory = std::shared_ptr<const cl::Buffer>;

/// Host memory that begins on a page.
using HostMemory = std::shared_ptr<std::byte>;

/// Ordinary pages, with a spare one at each end so that a kernel's near miss does not crash.
HostMemory allocate_pages(std::size_t size);
/// The same, and already faulted in.
HostMemory allocate_touched_pages(std::size_t size);

}  // namespace clyoke::device
