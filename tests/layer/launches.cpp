#include <atomic>
#include <chrono>
#include <fstream>
#include <mutex>
#include <set>
#include <span>
#include <thread>

#include "roles.h"
#include "settings.h"

namespace layer {
namespace {

std::mutex launches_mutex;
/// These are never released, so no later event has the same address.
std::set<cl_event> failed_events;
/// Those whose device has been reset. They are never released either.
std::set<cl_command_queue> reset_queues;

void mark_failed(cl_event event) {
  driver.clRetainEvent(event);
  const std::scoped_lock lock(launches_mutex);
  failed_events.insert(event);
}

bool has_failed(cl_event event) {
  const std::scoped_lock lock(launches_mutex);
  return failed_events.contains(event);
}

cl_int skip_launch(cl_command_queue queue, cl_uint waits, const cl_event* wait_list,
                   cl_event* event) {
  const cl_int status = driver.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  if (status == CL_SUCCESS && event != nullptr) mark_failed(*event);
  return status;
}

bool is_cut_off(cl_event event) {
  auto* queue = fact<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  const std::scoped_lock lock(launches_mutex);
  return reset_queues.contains(queue);
}

cl_int get_event_info(cl_event event, cl_event_info name, std::size_t room, void* into,
                      std::size_t* size) {
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && is_cut_off(event)) {
    return answer<cl_int>(CL_SUBMITTED, room, into, size);
  }
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && has_failed(event)) {
    const auto real = fact<cl_int>(driver.clGetEventInfo, event, name);
    return answer(real == CL_COMPLETE ? settings().fail_status : real, room, into, size);
  }
  return driver.clGetEventInfo(event, name, room, into, size);
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const cl_int status = driver.clWaitForEvents(count, events);
  if (std::ranges::any_of(std::span(events, count), is_cut_off)) return CL_OUT_OF_RESOURCES;
  const bool any_failed = std::ranges::any_of(std::span(events, count), has_failed);
  return any_failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

cl_event mark(cl_command_queue queue) {
  cl_event event = nullptr;
  driver.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event);
  return event;
}

/// Holds up the queue after the launch that lies between `before` and its end.
void linger(cl_command_queue queue, cl_event before) {
  cl_event after = mark(queue);
  cl_event delay = driver.clCreateUserEvent(context_of(queue), nullptr);
  driver.clEnqueueBarrierWithWaitList(queue, 1, &delay, nullptr);
  std::thread([=] {
    driver.clWaitForEvents(1, &before);
    const auto began = std::chrono::steady_clock::now();
    driver.clWaitForEvents(1, &after);
    const auto extra = (std::chrono::steady_clock::now() - began) * (settings().slow_factor - 1) +
                       std::chrono::duration<double, std::micro>(settings().slow_microseconds);
    // More queues must not make the device faster.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    std::this_thread::sleep_for(extra);
    driver.clSetUserEventStatus(delay, CL_COMPLETE);
    for (cl_event event : {before, after, delay}) driver.clReleaseEvent(event);
  }).detach();
}

void log_launch(const std::size_t* global, const std::size_t* local) {
  if (settings().launch_log.empty()) return;
  std::ofstream(settings().launch_log, std::ios::app)
      << global[0] << " in groups of " << (local != nullptr ? local[0] : 0) << '\n';
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
              const std::size_t* offset, const std::size_t* global, const std::size_t* local,
              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  const auto enqueue = [&] {
    return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                         wait_list, event);
  };
  cl_context context = context_of(queue);
  if (!is_affected(context)) return enqueue();
  log_launch(global, local);
  if (is_turn_to_fail("event", context)) return skip_launch(queue, waits, wait_list, event);

  static std::atomic<long> launches = 0;
  const long number = ++launches;
  if (number == settings().reset_at) {
    driver.clRetainCommandQueue(queue);
    const std::scoped_lock lock(launches_mutex);
    reset_queues.insert(queue);
    return driver.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  }
  if (number >= settings().hang_at.value_or(number + 1)) {
    cl_event never = driver.clCreateUserEvent(context, nullptr);
    driver.clEnqueueBarrierWithWaitList(queue, 1, &never, nullptr);
  }
  if (settings().slow_factor == 1 && settings().slow_microseconds == 0) return enqueue();
  cl_event before = mark(queue);
  const cl_int status = enqueue();
  linger(queue, before);
  return status;
}

}  // namespace

void play_launches(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = launch;
  table.clGetEventInfo = get_event_info;
  table.clWaitForEvents = wait_for_events;
}

}  // namespace layer
