#include "device/queue.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "device/launch_guard.h"
#include "device/quirks.h"
#include "device/signal_handlers.h"
#include "schedule/fair_share.h"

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

bool Load::fills_device() const {
  return schedule::FairShare::fills_device(occupancy);
}

bool Submission::has_ended() const {
  return commands_.empty() || failed_call_ || (wait_has_ended_ && *wait_has_ended_) ||
         status_of(*commands_.back().event) <= CL_COMPLETE;
}

void Submission::wait_in_background() {
  if (wait_has_ended_ || has_ended()) return;
  wait_has_ended_ = std::make_shared<std::atomic<bool>>();
  std::thread([last = commands_.back().event, has_ended = wait_has_ended_] {
    last->wait();
    *has_ended = true;
  }).detach();
}

std::vector<Interval> Submission::collect() const {
  if (failed_call_) check(failed_call_->second, failed_call_->first);
  if (commands_.empty()) return {};

  // A polled status neither synchronises memory nor proves that earlier commands ran.
  std::vector<cl_event> events(commands_.size());
  std::ranges::transform(commands_, events.begin(),
                         [](const Command& it) { return (*it.event)(); });
  const cl_int waited = clWaitForEvents(static_cast<cl_uint>(events.size()), events.data());
  // The caller frees their memory after a failure, so none may still be running.
  if (waited != CL_SUCCESS) commands_.back().event->wait();
  division_by_zero_.reset();
  for (const Command& command : commands_) {
    const cl_int status = status_of(*command.event);
    check(status > CL_COMPLETE ? waited : status, command.what);
  }
  check(waited, commands_.back().what);
  return intervals();
}

std::vector<Interval> Submission::intervals() const {
  // Times are only for the report, so a driver that gives none is not at fault.
  const auto time_of = [](const Command& command, cl_profiling_info moment) {
    cl_ulong time = 0;
    const bool is_known =
        command.activity && command.event->getProfilingInfo(moment, &time) == CL_SUCCESS;
    return is_known ? std::optional(time) : std::nullopt;
  };
  const std::optional<cl_ulong> queued = time_of(commands_.front(), CL_PROFILING_COMMAND_QUEUED);
  if (!queued) return {};
  const auto on_host_clock = [&](cl_ulong device_time) {
    return commands_.front().queued +
           std::chrono::nanoseconds(static_cast<std::int64_t>(device_time - *queued));
  };
  std::vector<Interval> intervals;
  for (const Command& command : commands_) {
    const auto start = time_of(command, CL_PROFILING_COMMAND_START);
    const auto end = time_of(command, CL_PROFILING_COMMAND_END);
    if (!start || !end) continue;
    intervals.push_back(
        {*command.activity, on_host_clock(*start), on_host_clock(*end), command.what, queue_});
  }
  return intervals;
}

Queue::Queue(const cl::Context& context, const Info& device, std::uint32_t number, QueueMode mode)
    : number_(number),
      mode_(mode),
      is_cpu_(device.is_cpu()),
      works_in_wrapped_memory_(quirks::works_in_wrapped_memory(device.platform)),
      may_trap_(device.is_cpu() || quirks::compiles_for_host(device.platform)),
      units_(device.units) {
  if (mode == QueueMode::last_only && !quirks::fails_later_commands(device.platform)) {
    mode_ = QueueMode::untimed;
  }
  queue_ = create<cl::CommandQueue>("clCreateCommandQueue", context, *device.handle,
                                    mode == QueueMode::timed ? CL_QUEUE_PROFILING_ENABLE : 0);
}

template <class Enqueue>
void Queue::record(Activity activity, const std::string& what, Enqueue enqueue) {
  if (mode_ == QueueMode::last_only) return check(enqueue(nullptr), what);
  auto event = std::make_shared<cl::Event>();
  const Clock::time_point queued = Clock::now();
  check(enqueue(event.get()), what);
  open_.commands_.push_back({activity, what, std::move(event), queued});
}

void Queue::upload(const Memory& to, std::span<const std::byte> from, std::size_t offset) {
  if (from.empty()) return;
  record(Activity::upload, "an upload", [&](cl::Event* event) {
    return queue_->enqueueWriteBuffer(*to, CL_FALSE, offset, from.size(), from.data(), nullptr,
                                      event);
  });
}

void Queue::copy(const Memory& from, std::size_t from_offset, const Memory& to,
                 std::size_t to_offset, std::size_t size) {
  record(Activity::kernel, "a copy", [&](cl::Event* event) {
    return queue_->enqueueCopyBuffer(*from, *to, from_offset, to_offset, size, nullptr, event);
  });
}

void Queue::download(const Memory& from, std::span<std::byte> to, std::size_t offset) {
  if (to.empty()) return;
  record(Activity::download, "a download", [&](cl::Event* event) {
    return queue_->enqueueReadBuffer(*from, CL_FALSE, offset, to.size(), to.data(), nullptr, event);
  });
}

void Queue::expose(const Memory& memory, std::size_t size) {
  if (size == 0 || works_in_wrapped_memory_) return;
  // OpenCL allows reading a buffer into the memory that it wraps. A mapping would do too, but may
  // be undone only once it has completed.
  download(memory, {static_cast<std::byte*>(memory->getInfo<CL_MEM_HOST_PTR>()), size}, 0);
}

void Queue::fill(const Memory& memory, std::span<const std::byte> pattern, std::size_t size) {
  if (size == 0) return;
  record(Activity::upload, "a fill", [&](cl::Event* event) {
    return clEnqueueFillBuffer((*queue_)(), (*memory)(), pattern.data(), pattern.size(), 0, size, 0,
                               nullptr, raw(event));
  });
}

double Queue::occupancy_of(const std::array<std::size_t, 3>& global,
                           const std::optional<std::array<std::size_t, 3>>& local) const {
  // A core takes a work-group at a time. A GPU's unit needs this many work-items to hide its waits.
  constexpr std::size_t gpu_unit_items = 512;
  const std::size_t group = local ? (*local)[0] * (*local)[1] * (*local)[2] : 1;
  const std::size_t filling = units_ * (is_cpu_ ? group : gpu_unit_items);
  return std::min(
      static_cast<double>(global[0] * global[1] * global[2]) / static_cast<double>(filling), 1.0);
}

void Queue::take_turn_after(const Submission& other) {
  if (!other.load_.fills_device() || other.failed_call_) return;
  // A CPU would put off the commands after that kernel, and the other run would pay for the wait.
  const auto last_kernel =
      std::find_if(other.commands_.rbegin(), other.commands_.rend(), [this](const auto& command) {
        return is_cpu_ || command.activity.value_or(Activity::kernel) == Activity::kernel;
      });
  if (last_kernel != other.commands_.rend()) turns_before_.push_back(last_kernel->event);
}

void Queue::launch(const Kernel& kernel, unsigned dimensions,
                   const std::array<std::size_t, 3>& global,
                   const std::optional<std::array<std::size_t, 3>>& local) {
  if (open_.load_.launches++ == 0 && may_trap_) open_.division_by_zero_ = allow_division_by_zero();
  open_.load_.occupancy = std::max(open_.load_.occupancy, occupancy_of(global, local));
  if (mode_ == QueueMode::last_only) last_kernel_ = kernel.label_;
  std::vector<std::shared_ptr<cl::Event>> turns;
  if (open_.load_.fills_device()) turns.swap(turns_before_);
  const auto enqueue = [&](std::vector<cl_event> waits, cl::Event* event) {
    for (const auto& turn : turns) {
      if (status_of(*turn) > CL_COMPLETE) waits.push_back((*turn)());
    }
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

Submission Queue::send() {
  const auto attempt = [this](const char* call, cl_int status) {
    if (status != CL_SUCCESS) open_.failed_call_ = {call, status};
    return status == CL_SUCCESS;
  };
  if (mode_ == QueueMode::last_only) {
    auto end = std::make_shared<cl::Event>();
    if (attempt("clEnqueueMarkerWithWaitList",
                queue_->enqueueMarkerWithWaitList(nullptr, end.get()))) {
      std::string what =
          last_kernel_.empty() ? "a transfer" : last_kernel_ + " or a command before it";
      open_.commands_.push_back({std::nullopt, std::move(what), std::move(end), {}});
    }
  }
  // Whatever went wrong, commands must not outlive the memory that they use.
  if (open_.failed_call_ || !attempt("clFlush", queue_->flush())) queue_->finish();
  turns_before_.clear();
  last_kernel_.clear();
  open_.queue_ = number_;
  return std::exchange(open_, {});
}

}  // namespace clyoke::device
