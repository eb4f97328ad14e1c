#include "device/device.h"

#include <algorithm>
#include <array>

#include "base/pages.h"
#include "device/opencl.h"
#include "device/quirks.h"
#include "device/signal_handlers.h"

namespace clyoke::device {
namespace {

constexpr std::size_t kept_host_bytes = std::size_t{256} << 20;
/// Each block costs a mapping and perhaps a pinning, so small chunks share one size.
constexpr std::size_t least_host_block = std::size_t{64} << 10;
/// Small, so that smaller chunks really do take less of a device that is short of memory.
constexpr std::size_t least_device_block = std::size_t{4} << 10;

Info with_units(Info info, std::uint32_t units) {
  if (!info.is_cpu() || !info.has_sub_devices || units == 0 || units >= info.units) return info;
  const std::array<cl_device_partition_property, 4> partition = {
      CL_DEVICE_PARTITION_BY_COUNTS, units, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  cl::Device whole = *info.handle;
  std::vector<cl::Device> parts;
  check(whole.createSubDevices(partition.data(), &parts), "clCreateSubDevices for --cpu-threads");
  info.handle = std::make_shared<cl::Device>(parts.at(0));
  info.units = units;
  return info;
}

Memory make_buffer(const cl::Context& context, cl_mem_flags flags, std::size_t size, void* host) {
  // OpenCL has no empty buffer, but a kernel may take one that it never reads.
  return create<cl::Buffer>("clCreateBuffer", context, flags, std::max<std::size_t>(size, 1), host);
}

/// A driver may use a buffer's host memory for a while after the buffer is released.
void keep_as_long_as(const cl::Buffer& buffer, HostMemory pages) {
  auto held = std::make_unique<HostMemory>(std::move(pages));
  const auto let_go = [](cl_mem, void* memory) { delete static_cast<HostMemory*>(memory); };
  check(clSetMemObjectDestructorCallback(buffer(), let_go, held.get()),
        "clSetMemObjectDestructorCallback");
  std::ignore = held.release();
}

}  // namespace

Device::Device(Info info, std::uint32_t cpu_threads)
    : info_(with_units(with_handle(std::move(info)), cpu_threads)),
      host_pool_([this](std::size_t size) { return allocate_host_memory(size); }, least_host_block,
                 kept_host_bytes),
      // Freeing device memory can make a GPU finish all its queues first, so plenty is kept.
      device_pool_([this](std::size_t size) { return allocate(size); }, least_device_block,
                   info_.is_cpu() ? kept_host_bytes : info_.memory_bytes / 4),
      feeder_(shares_host_memory() ? Polling::sparing : Polling::eager) {
  const HandlerGuard handlers;
  context_ = create<cl::Context>("clCreateContext", *info_.handle, nullptr, nullptr, nullptr);
  if (shares_host_memory()) return;
  pinning_queue_ = create<cl::CommandQueue>("clCreateCommandQueue", *context_, *info_.handle, 0);
}

std::shared_ptr<const Program> Device::program(const std::string& source, Division division) {
  // Deferred, so that the first to ask builds it, outside the cache's lock, while the others wait.
  auto build = std::async(std::launch::deferred, [&] {
    ++builds_;
    const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> counted(
        &builds_, [](std::atomic<int>* builds) { --*builds; });
    return std::make_shared<const Program>(*context_, info_, source, division);
  });
  return programs_.keep(Key<Program>::of(source, division), build.share()).get();
}

std::shared_ptr<Queue> Device::borrow_queue(QueueMode mode) {
  std::unique_lock taking(idle_queues_->mutex);
  // The oldest, since a GPU has few hardware queues, and gives them to ours in turn.
  const auto oldest = idle_queues_->queues.lower_bound({mode, 0});
  const bool is_idle = oldest != idle_queues_->queues.end() && oldest->first.first == mode;
  const std::uint32_t number = is_idle ? oldest->first.second : queues_made_++;
  std::shared_ptr<Queue> queue = is_idle ? idle_queues_->queues.extract(oldest).mapped() : nullptr;
  taking.unlock();
  if (!queue) queue = std::make_shared<Queue>(*context_, info_, number, mode);
  return {queue.get(), [idle = idle_queues_, mode, number, queue](Queue*) {
            const std::scoped_lock lock(idle->mutex);
            idle->queues.emplace(std::pair(mode, number), queue);
          }};
}

Memory Device::allocate(std::size_t size) const {
  if (!shares_host_memory() || size < 2 * huge_page_bytes) {
    return make_buffer(*context_, CL_MEM_READ_WRITE, size, nullptr);
  }
  // A driver's own memory is in small pages, which make first touches and scattered reads slow.
  const HostMemory pages = allocate_pages(size);
  Memory buffer = wrap({pages.get(), size}, true);
  keep_as_long_as(*buffer, pages);
  return buffer;
}

Memory Device::wrap(std::span<const std::byte> bytes, bool writable) const {
  return make_buffer(*context_,
                     CL_MEM_USE_HOST_PTR | (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY),
                     bytes.size(), const_cast<std::byte*>(bytes.data()));
}

HostMemory Device::allocate_host_memory(std::size_t size) const {
  if (shares_host_memory()) return allocate_pages(size);
  const HostMemory pages =
      quirks::pins_callers_pages(info_.platform) ? allocate_pages(size) : nullptr;
  // Touched here, so that the driver does not fault them in while it holds its lock.
  for (std::size_t at = 0; pages && at < size; at += page_bytes) pages.get()[at] = {};
  cl_int status = CL_SUCCESS;
  const cl::Buffer pinned(*context_, pages ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR, size,
                          pages.get(), &status);
  void* mapped = nullptr;
  if (status == CL_SUCCESS) {
    if (pages) keep_as_long_as(pinned, pages);
    mapped = pinning_queue_->enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                              size, nullptr, nullptr, &status);
  }
  // Pinning can be refused. Ordinary memory is slower to move, but works.
  if (status != CL_SUCCESS) return allocate_pages(size);
  return {static_cast<std::byte*>(mapped), [queue = pinning_queue_, pinned](std::byte* bytes) {
            queue->enqueueUnmapMemObject(pinned, bytes);
            queue->flush();
          }};
}

}  // namespace clyoke::device
