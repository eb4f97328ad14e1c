#include <map>
#include <mutex>
#include <span>
#include <tuple>
#include <vector>

#include "refusal.h"
#include "roles.h"
#include "settings.h"

namespace layer {
namespace {

cl_icd_dispatch below;

std::mutex queues_mutex;
/// What a lazy queue's unflushed commands wait for.
std::map<cl_command_queue, cl_event> gates;
/// Kept only if a context can be lost, and then for good.
std::map<cl_context, std::vector<cl_command_queue>> queues_by_context;

void close_gate(cl_command_queue queue) {
  const std::scoped_lock lock(queues_mutex);
  if (gates.contains(queue)) return;
  const cl_event& gate = gates[queue] = driver.clCreateUserEvent(context_of(queue), nullptr);
  driver.clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
}

void open_gate(cl_command_queue queue) {
  std::unique_lock lock(queues_mutex);
  const auto gate = gates.extract(queue);
  lock.unlock();
  if (!gate) return;
  driver.clSetUserEventStatus(gate.mapped(), CL_COMPLETE);
  driver.clReleaseEvent(gate.mapped());
}

bool rejects(cl_context context, std::span<const cl_event> events) {
  return settings().strict_events && is_affected(context) &&
         std::ranges::any_of(events, [&](cl_event event) { return context_of(event) != context; });
}

enum class Blocking : bool { never, by_third_argument };

template <auto Function, Blocking Blocks, class... Arguments>
auto enqueue(cl_command_queue queue, Arguments... arguments) {
  using Result = decltype((below.*Function)(queue, arguments...));
  const std::tuple all(queue, arguments...);
  // The list comes before the event and, where a pointer is returned, the status.
  constexpr std::size_t list_at = sizeof...(arguments) - (std::is_pointer_v<Result> ? 2 : 1);
  cl_context context = context_of(queue);
  if (rejects(context, {std::get<list_at>(all), std::get<list_at - 1>(all)})) {
    return refusal<Result>(CL_INVALID_CONTEXT, queue, arguments...);
  }
  if (settings().lazy && is_affected(context)) {
    bool blocks = false;
    if constexpr (Blocks == Blocking::by_third_argument) blocks = std::get<2>(all) != CL_FALSE;
    blocks ? open_gate(queue) : close_gate(queue);
  }
  return (below.*Function)(queue, arguments...);
}

template <auto Function>
cl_int flushing(cl_command_queue queue) {
  open_gate(queue);
  return (below.*Function)(queue);
}

cl_int flush_and_wait(cl_uint count, const cl_event* events) {
  if (count > 0 && rejects(context_of(*events), {events, count})) return CL_INVALID_CONTEXT;
  for (cl_event event : std::span(events, count)) {
    open_gate(fact<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
  }
  return below.clWaitForEvents(count, events);
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties properties, cl_int* status) {
  cl_command_queue queue = below.clCreateCommandQueue(context, device, properties, status);
  if (queue == nullptr || !settings().context_lost) return queue;
  driver.clRetainCommandQueue(queue);
  const std::scoped_lock lock(queues_mutex);
  queues_by_context[context].push_back(queue);
  return queue;
}

template <auto Function, Blocking Blocks = Blocking::never>
void wrap_enqueue(cl_icd_dispatch& table) {
  table.*Function = enqueue<Function, Blocks>;
}

}  // namespace

void drain(cl_context context) {
  std::unique_lock lock(queues_mutex);
  const std::vector<cl_command_queue> queues = queues_by_context[context];
  lock.unlock();
  std::ranges::for_each(queues, open_gate);
  std::ranges::for_each(queues, driver.clFinish);
}

void play_queues(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  below = table;
  wrap_enqueue<&Table::clEnqueueReadBuffer, Blocking::by_third_argument>(table);
  wrap_enqueue<&Table::clEnqueueWriteBuffer, Blocking::by_third_argument>(table);
  wrap_enqueue<&Table::clEnqueueMapBuffer, Blocking::by_third_argument>(table);
  wrap_enqueue<&Table::clEnqueueUnmapMemObject>(table);
  wrap_enqueue<&Table::clEnqueueCopyBuffer>(table);
  wrap_enqueue<&Table::clEnqueueFillBuffer>(table);
  wrap_enqueue<&Table::clEnqueueNDRangeKernel>(table);
  wrap_enqueue<&Table::clEnqueueMarkerWithWaitList>(table);
  wrap_enqueue<&Table::clEnqueueBarrierWithWaitList>(table);
  table.clFlush = flushing<&Table::clFlush>;
  table.clFinish = flushing<&Table::clFinish>;
  table.clReleaseCommandQueue = flushing<&Table::clReleaseCommandQueue>;
  table.clWaitForEvents = flush_and_wait;
  table.clCreateCommandQueue = create_queue;
}

}  // namespace layer
