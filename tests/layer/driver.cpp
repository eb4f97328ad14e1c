#include "driver.h"

#include "settings.h"

namespace layer {

cl_context context_of(cl_context context) {
  return context;
}

cl_context context_of(cl_command_queue queue) {
  return fact<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}

cl_context context_of(cl_mem buffer) {
  return fact<cl_context>(driver.clGetMemObjectInfo, buffer, CL_MEM_CONTEXT);
}

cl_context context_of(cl_program program) {
  return fact<cl_context>(driver.clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
}

cl_context context_of(cl_kernel kernel) {
  return fact<cl_context>(driver.clGetKernelInfo, kernel, CL_KERNEL_CONTEXT);
}

cl_context context_of(cl_event event) {
  return fact<cl_context>(driver.clGetEventInfo, event, CL_EVENT_CONTEXT);
}

bool is_affected(cl_device_id device) {
  const std::optional<long> wanted = settings().device;
  if (!wanted) return true;
  auto* whole = fact<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  auto* platform = fact<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  std::array<cl_device_id, 8> devices{};
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
  return devices.at(*wanted) == (whole != nullptr ? whole : device);
}

bool is_affected(cl_context context) {
  return is_affected(fact<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES));
}

}  // namespace layer
