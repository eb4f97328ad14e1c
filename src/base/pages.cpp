#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace clyoke {

std::size_t page_bytes() {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return page;
}

bool fault_in(std::span<const std::byte> memory, PageUse use) {
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(memory.data()) % page_bytes();
  return madvise(const_cast<std::byte*>(memory.data()) - lead, lead + memory.size(),
                 use == PageUse::reading ? MADV_POPULATE_READ : MADV_POPULATE_WRITE) == 0;
}

void fault_in(std::span<const std::byte> memory, PageUse use, ThreadPool& pool) {
  // Threads within one huge page would wait for each other.
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(memory.data()) % huge_page_bytes;
  pool.for_each((lead + memory.size() + huge_page_bytes - 1) / huge_page_bytes, [&](std::size_t i) {
    const std::size_t begin = std::max(i * huge_page_bytes, lead) - lead;
    const std::size_t end = std::min((i + 1) * huge_page_bytes - lead, memory.size());
    fault_in(memory.subspan(begin, end - begin), use);
  });
}

}  // namespace clyoke
