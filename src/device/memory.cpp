#include "device/memory.h"

#include <sys/mman.h>

#include <new>

namespace clyoke::device {

HostMemory allocate_pages(std::size_t size) {
  constexpr std::size_t margin = 4096;
  const std::size_t mapped = size + 2 * margin;
  void* pages = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, mapped, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages) + margin,
          [pages, mapped](std::byte*) { munmap(pages, mapped); }};
}

}  // namespace clyoke::device
