#include "device/lane.h"

#include <utility>

#include "device/launch_guard.h"

namespace clyoke::device {
namespace {

cl_int status_of(const cl::Event& event) {
  cl_int status = CL_COMPLETE;
  const cl_int asked = event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &status);
  return asked == CL_SUCCESS ? status : asked;
}

cl_event* raw(cl::Event* event) {
  return event != nullptr ? &(*event)() : nullptr;
}

}  // namespace

bool Batch::has_ended() const {
  return commands_.empty() || status_of(*commands_.back().event) <= CL_COMPLETE;
}

std::vector<Interval> Batch::collect() const {
  check(status_, "clFinish");
  std::vector<Interval> intervals;
  for (const Command& command : commands_) {
    // A polled status neither synchronises memory nor proves that earlier commands ran.
    const cl_int waited = command.event->wait();
    check(status_of(*command.event), command.what);
    check(waited, command.what);
    if (!command.activity) continue;
    const cl_ulong queued = command.event->getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>();
    const auto on_host_clock = [&](cl_ulong device_time) {
      return command.queued +
             std::chrono::nanoseconds(static_cast<std::int64_t>(device_time - queued));
    };
    intervals.push_back(
        {*command.activity,
         on_host_clock(command.event->getProfilingInfo<CL_PROFILING_COMMAND_START>()),
         on_host_clock(command.event->getProfilingInfo<CL_PROFILING_COMMAND_END>())});
  }
  return intervals;
}

Lane::Lane(const cl::Context& context, const cl::Device& device, Timing timing) : timing_(timing) {
  cl_int status = CL_SUCCESS;
  queue_ = std::make_shared<cl::CommandQueue>(
      context, device, timing == Timing::none ? 0 : CL_QUEUE_PROFILING_ENABLE, &status);
  check(status, "clCreateCommandQueue");
}

template <class Enqueue>
void Lane::record(Activity activity, const std::string& what, Enqueue enqueue) {
  if (timing_ == Timing::none) return check(enqueue(nullptr), what);
  auto event = std::make_shared<cl::Event>();
  const Clock::time_point queued = Clock::now();
  check(enqueue(event.get()), what);
  open_.commands_.push_back({activity, what, std::move(event), queued});
}

void Lane::upload(const Memory& to, std::span<const std::byte> from, std::size_t offset) {
  if (from.empty()) return;
  record(Activity::upload, "an upload", [&](cl::Event* event) {
    return queue_->enqueueWriteBuffer(*to, CL_FALSE, offset, from.size(), from.data(), nullptr, event);
  });
}

void Lane::copy(const Memory& from, std::size_t from_offset, const Memory& to,
                std::size_t to_offset, std::size_t size) {
  record(Activity::kernel, "a copy", [&](cl::Event* event) {
    return queue_->enqueueCopyBuffer(*from, *to, from_offset, to_offset, size, nullptr, event);
  });
}

void Lane::download(const Memory& from, std::span<std::byte> to) {
  if (to.empty()) return;
  record(Activity::download, "a download", [&](cl::Event* event) {
    return queue_->enqueueReadBuffer(*from, CL_FALSE, 0, to.size(), to.data(), nullptr, event);
  });
}

void Lane::expose(const Memory& memory, std::size_t size) {
  if (size == 0) return;
  void* mapped = nullptr;
  record(Activity::download, "a mapping", [&](cl::Event* event) {
    cl_int status = CL_SUCCESS;
    mapped =
        queue_->enqueueMapBuffer(*memory, CL_FALSE, CL_MAP_READ, 0, size, nullptr, event, &status);
    return status;
  });
  record(Activity::download, "an unmapping", [&](cl::Event* event) {
    return queue_->enqueueUnmapMemObject(*memory, mapped, nullptr, event);
  });
}

void Lane::fill(const Memory& memory, std::span<const std::byte> pattern, std::size_t size) {
  if (size == 0) return;
  record(Activity::upload, "a fill", [&](cl::Event* event) {
    return clEnqueueFillBuffer((*queue_)(), (*memory)(), pattern.data(), pattern.size(), 0, size, 0,
                               nullptr, raw(event));
  });
}

void Lane::launch(const Kernel& kernel, unsigned dimensions,
                  const std::array<std::size_t, 3>& global,
                  const std::optional<std::array<std::size_t, 3>>& local) {
  const auto enqueue = [&](const std::vector<cl_event>& waits, cl::Event* event) {
    return clEnqueueNDRangeKernel((*queue_)(), (*kernel.handle_)(), dimensions, nullptr,
                                  global.data(), local ? local->data() : nullptr,
                                  static_cast<cl_uint>(waits.size()),
                                  waits.empty() ? nullptr : waits.data(), raw(event));
  };
  record(Activity::kernel, kernel.label_, [&](cl::Event* event) {
    if (!kernel.guard_) return enqueue({}, event);
    cl::Event own;
    return kernel.guard_->launch(this, global, local, event != nullptr ? event : &own, enqueue);
  });
}

Batch Lane::send() {
  bool can_be_polled = true;
  if (timing_ == Timing::none) {
    auto end = std::make_shared<cl::Event>();
    can_be_polled = queue_->enqueueMarkerWithWaitList(nullptr, end.get()) == CL_SUCCESS;
    if (can_be_polled) open_.commands_.push_back({std::nullopt, "a kernel", std::move(end), {}});
  }
  // Whatever went wrong, commands must not outlive the memory that they use.
  if (!can_be_polled || queue_->flush() != CL_SUCCESS) open_.status_ = queue_->finish();
  return std::exchange(open_, {});
}

}  // namespace clyoke::device
