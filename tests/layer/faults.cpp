#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <mutex>
#include <set>
#include <string_view>

#include "refusal.h"
#include "roles.h"
#include "settings.h"

namespace layer {
namespace {

cl_icd_dispatch sound;

std::mutex faults_mutex;
/// These are never released, so no later context has the same address.
std::set<cl_context> lost_contexts;

bool is_lost(cl_context context) {
  const std::scoped_lock lock(faults_mutex);
  return lost_contexts.contains(context);
}

void lose(cl_context context) {
  const std::scoped_lock lock(faults_mutex);
  if (lost_contexts.insert(context).second) driver.clRetainContext(context);
}

/// Unbuffered, since the program leaves without running destructors.
void log_call(const char* call) {
  if (settings().log.empty()) return;
  static const int file = open(settings().log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0644);
  const std::string line = std::string(call) + '\n';
  if (write(file, line.data(), line.size()) < 0) std::abort();
}

/// What a call concerns, going by its first arguments.
struct Subject {
  bool is_affected = true;
  cl_context context = nullptr;
};

template <class Handle>
  requires requires(Handle handle) { context_of(handle); }
Subject subject_of(Handle handle, auto... /*rest*/) {
  cl_context context = context_of(handle);
  return {is_affected(context), context};
}

Subject subject_of(cl_device_id device, auto... /*rest*/) {
  return {is_affected(device)};
}

Subject subject_of(cl_uint count, const cl_event* events) {
  return count > 0 ? subject_of(*events) : Subject();
}

Subject subject_of(const cl_context_properties* /*properties*/, cl_uint /*count*/,
                   const cl_device_id* devices, auto... /*rest*/) {
  return subject_of(*devices);
}

template <auto Function>
const char* name_of = nullptr;

template <auto Function, class... Arguments>
auto intercept(Arguments... arguments) {
  const auto call = [&] { return (sound.*Function)(arguments...); };
  const Subject subject = subject_of(arguments...);
  if (!subject.is_affected) return call();
  log_call(name_of<Function>);
  if (!is_lost(subject.context) && !is_turn_to_fail(name_of<Function>, subject.context))
    return call();

  // Nothing runs on in a lost context, so its memory may be freed once the loss is known.
  if (is_lost(subject.context)) drain(subject.context);
  // No caller can make up for a wrong count of references, so these fail in name only.
  const std::string_view name = name_of<Function>;
  if (name.starts_with("clRetain") || name.starts_with("clRelease")) call();
  return refusal<decltype(call())>(settings().fail_status, arguments...);
}

}  // namespace

bool is_turn_to_fail(const char* call, cl_context context) {
  const Settings& wanted = settings();
  if (!wanted.fail_at || wanted.fail_call != call) return false;
  static std::atomic<long> calls = 0;
  const long earlier_failures = ++calls - *wanted.fail_at;
  const long most = wanted.fail_count.value_or(wanted.context_lost ? 1 : LONG_MAX);
  if (earlier_failures < 0 || earlier_failures >= most) return false;
  if (wanted.context_lost && context != nullptr) lose(context);
  return true;
}

void play_faults(cl_icd_dispatch& table) {
  if (settings().log.empty() && !settings().fail_at) return;
  sound = table;
  std::set<std::string> known = {"event"};
#define INTERCEPT(function)                               \
  name_of<&cl_icd_dispatch::function> = #function;        \
  table.function = intercept<&cl_icd_dispatch::function>; \
  known.insert(#function)
  INTERCEPT(clCreateSubDevices);
  INTERCEPT(clCreateContext);
  INTERCEPT(clRetainContext);
  INTERCEPT(clReleaseContext);
  INTERCEPT(clGetContextInfo);
  INTERCEPT(clCreateCommandQueue);
  INTERCEPT(clRetainCommandQueue);
  INTERCEPT(clReleaseCommandQueue);
  INTERCEPT(clGetCommandQueueInfo);
  INTERCEPT(clFlush);
  INTERCEPT(clFinish);
  INTERCEPT(clCreateBuffer);
  INTERCEPT(clRetainMemObject);
  INTERCEPT(clReleaseMemObject);
  INTERCEPT(clGetMemObjectInfo);
  INTERCEPT(clCreateProgramWithSource);
  INTERCEPT(clBuildProgram);
  INTERCEPT(clRetainProgram);
  INTERCEPT(clReleaseProgram);
  INTERCEPT(clGetProgramInfo);
  INTERCEPT(clGetProgramBuildInfo);
  INTERCEPT(clCreateKernel);
  INTERCEPT(clCreateKernelsInProgram);
  INTERCEPT(clRetainKernel);
  INTERCEPT(clReleaseKernel);
  INTERCEPT(clSetKernelArg);
  INTERCEPT(clGetKernelInfo);
  INTERCEPT(clGetKernelArgInfo);
  INTERCEPT(clGetKernelWorkGroupInfo);
  INTERCEPT(clWaitForEvents);
  INTERCEPT(clRetainEvent);
  INTERCEPT(clReleaseEvent);
  INTERCEPT(clGetEventInfo);
  INTERCEPT(clGetEventProfilingInfo);
  INTERCEPT(clEnqueueReadBuffer);
  INTERCEPT(clEnqueueWriteBuffer);
  INTERCEPT(clEnqueueCopyBuffer);
  INTERCEPT(clEnqueueFillBuffer);
  INTERCEPT(clEnqueueMapBuffer);
  INTERCEPT(clEnqueueUnmapMemObject);
  INTERCEPT(clEnqueueNDRangeKernel);
  INTERCEPT(clEnqueueMarkerWithWaitList);
  INTERCEPT(clEnqueueBarrierWithWaitList);
#undef INTERCEPT
  if (known.contains(settings().fail_call)) return;
  std::fprintf(stderr, "layer: cannot fail '%s'\n", settings().fail_call.c_str());
  std::abort();
}

}  // namespace layer
