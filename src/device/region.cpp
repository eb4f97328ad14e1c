#include "device/region.h"

#include <algorithm>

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

}  // namespace clyoke::device
