#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/thread_pool.h"

namespace clyoke {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

std::size_t page_bytes();

enum class PageUse : std::uint8_t { reading, writing };

/// Does at once what touching each page would, and changes no value. Returns false if a touch may
/// raise SIGBUS, or if the system is older than Linux 5.14.
bool fault_in(std::span<const std::byte> memory, PageUse use);
/// The same on the pool, which leaves what fails to the first touch.
void fault_in(std::span<const std::byte> memory, PageUse use, ThreadPool& pool);

}  // namespace clyoke
