// An OpenCL layer that changes how one device looks and behaves. Name it in OPENCL_LAYERS, and set:
//   LAYER_DEVICE      the device's number in its platform (default: every device)
//   LAYER_GPU=1       it says that it is a GPU, so that data is copied and GPU kernels are built
//   LAYER_NO_FP64=1   it says that it has no doubles
//   LAYER_MEMORY=N    it allows N bytes in a buffer
//   LAYER_FAIL_AT=N   its Nth launch and all later ones fail
//   LAYER_HANG_AT=N   its Nth launch and all later ones never start

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace {

const cl_icd_dispatch* driver = nullptr;
cl_icd_dispatch layer;
std::atomic<long> launches = 0;

long setting(const char* name, long otherwise = 0) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::atol(text);
}

template <class Value>
cl_int answer(Value value, std::size_t room, void* into, std::size_t* size) {
  if (size != nullptr) *size = sizeof(value);
  if (into != nullptr) std::memcpy(into, &value, std::min(room, sizeof(value)));
  return CL_SUCCESS;
}

bool is_affected(cl_device_id device) {
  const long wanted = setting("LAYER_DEVICE", -1);
  if (wanted < 0) return true;
  cl_platform_id platform = nullptr;
  driver->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
  std::array<cl_device_id, 8> devices{};
  driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
  return devices.at(wanted) == device;
}

cl_int get_device_info(cl_device_id device, cl_device_info name, std::size_t room, void* into,
                       std::size_t* size) {
  if (is_affected(device)) {
    if (name == CL_DEVICE_TYPE && setting("LAYER_GPU") != 0) {
      return answer<cl_device_type>(CL_DEVICE_TYPE_GPU, room, into, size);
    }
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && setting("LAYER_NO_FP64") != 0) {
      return answer<cl_device_fp_config>(0, room, into, size);
    }
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && setting("LAYER_MEMORY") != 0) {
      return answer<cl_ulong>(setting("LAYER_MEMORY"), room, into, size);
    }
  }
  return driver->clGetDeviceInfo(device, name, room, into, size);
}

template <class Handle>
Handle queue_fact(cl_command_queue queue, cl_command_queue_info name) {
  std::array<Handle, 1> fact{};
  driver->clGetCommandQueueInfo(queue, name, sizeof(fact), fact.data(), nullptr);
  return fact[0];
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
              const std::size_t* offset, const std::size_t* global, const std::size_t* local,
              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  cl_event never = nullptr;
  if (is_affected(queue_fact<cl_device_id>(queue, CL_QUEUE_DEVICE))) {
    const long number = ++launches;
    if (number >= setting("LAYER_FAIL_AT", number + 1)) return CL_OUT_OF_RESOURCES;
    if (number >= setting("LAYER_HANG_AT", number + 1)) {
      never = driver->clCreateUserEvent(queue_fact<cl_context>(queue, CL_QUEUE_CONTEXT), nullptr);
      waits = 1;
      wait_list = &never;
    }
  }
  return driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                        wait_list, event);
}

}  // namespace

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                 void* param_value, size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return answer<cl_layer_api_version>(CL_LAYER_API_VERSION_100, param_value_size, param_value,
                                      param_value_size_ret);
}

extern "C" cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  driver = target_dispatch;
  layer.clGetDeviceInfo = get_device_info;
  layer.clEnqueueNDRangeKernel = launch;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof(layer) / sizeof(void*));
  *layer_dispatch_ret = &layer;
  return CL_SUCCESS;
}
