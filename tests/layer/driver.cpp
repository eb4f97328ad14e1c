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

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  std::vector<cl_device_id> devices(8);
  auto count = static_cast<cl_uint>(devices.size());
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), &count);
  devices.resize(count);
  if (!settings().twins || count != 1) return devices;
  static auto* const twin = [&] {
    const std::array<cl_device_partition_property, 4> all_units = {
        CL_DEVICE_PARTITION_BY_COUNTS,
        fact<cl_uint>(driver.clGetDeviceInfo, devices[0], CL_DEVICE_MAX_COMPUTE_UNITS),
        CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id made = nullptr;
    driver.clCreateSubDevices(devices[0], all_units.data(), 1, &made, nullptr);
    return made;
  }();
  if (twin != nullptr) devices.push_back(twin);
  return devices;
}

bool is_affected(cl_device_id device) {
  const std::optional<long> wanted = settings().device;
  if (!wanted) return true;
  const std::vector<cl_device_id> devices =
      devices_of(fact<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM));
  const auto listed = std::ranges::find(devices, device);
  if (listed != devices.end()) return listed - devices.begin() == *wanted;
  return is_affected(fact<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE));
}

bool is_affected(cl_context context) {
  return is_affected(fact<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES));
}

}  // namespace layer
