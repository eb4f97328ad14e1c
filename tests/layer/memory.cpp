#include <map>
#include <memory>
#include <mutex>

#include "roles.h"
#include "settings.h"

namespace layer {
namespace {

std::mutex memory_mutex;
std::map<cl_device_id, std::size_t> live_bytes;

/// Part of a device's memory, for as long as this lives.
class Claim {
 public:
  Claim(cl_device_id device, std::size_t size) : device_(device), size_(size) {
    const std::scoped_lock lock(memory_mutex);
    total_ = live_bytes[device_] += size_;
  }

  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  ~Claim() {
    const std::scoped_lock lock(memory_mutex);
    live_bytes[device_] -= size_;
  }

  bool fits_in(std::size_t limit) const { return total_ <= limit; }

 private:
  cl_device_id device_;
  std::size_t size_;
  std::size_t total_ = 0;
};

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                     cl_int* status) {
  const auto create = [&] { return driver.clCreateBuffer(context, flags, size, host, status); };
  const auto refuse = [&]() -> cl_mem {
    if (status != nullptr) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  };
  if (!is_affected(context) || (flags & CL_MEM_USE_HOST_PTR) != 0) return create();
  if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0) return settings().no_pinning ? refuse() : create();
  const std::optional<long> limit = settings().total_memory;
  if (!limit) return create();

  auto claim = std::make_unique<Claim>(
      fact<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES), size);
  if (!claim->fits_in(*limit)) return refuse();
  cl_mem buffer = create();
  if (buffer == nullptr) return nullptr;
  driver.clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void* held) { delete static_cast<Claim*>(held); }, claim.release());
  return buffer;
}

}  // namespace

void play_memory(cl_icd_dispatch& table) {
  table.clCreateBuffer = create_buffer;
}

}  // namespace layer
