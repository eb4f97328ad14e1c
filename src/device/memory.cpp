#include "device/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "device/opencl.h"

namespace clyoke::device {

Memory region_of(const Memory& whole, std::size_t offset, std::size_t size) {
  const cl_buffer_region region{offset, std::max<std::size_t>(size, 1)};
  cl_int status = CL_SUCCESS;
  cl::Buffer parent = *whole;
  auto part = std::make_shared<const cl::Buffer>(
      parent.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
  check(status, "clCreateSubBuffer");
  return part;
}

HostMemory allocate_pages(std::size_t size) {
  const std::size_t mapped = size + 2 * page_bytes;
  void* pages = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, mapped, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages) + page_bytes,
          [pages, mapped](std::byte*) { munmap(pages, mapped); }};
}

}  // namespace clyoke::device
