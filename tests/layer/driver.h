#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace layer {

/// The real driver. The layer's own calls go here, so they are neither logged nor failed.
inline cl_icd_dispatch driver;

/// Asks one of the clGet...Info functions for a value of fixed size.
template <class Value, class Query, class Handle>
Value fact(Query query, Handle handle, cl_uint name) {
  std::array<Value, 1> value{};
  query(handle, name, sizeof(value), static_cast<void*>(value.data()), nullptr);
  return value[0];
}

/// Answers as such a function does.
template <class Value>
cl_int answer(const Value& value, std::size_t room, void* into, std::size_t* size) {
  if (size != nullptr) *size = sizeof(value);
  if (into != nullptr) std::memcpy(into, &value, std::min(room, sizeof(value)));
  return CL_SUCCESS;
}

cl_context context_of(cl_context context);
cl_context context_of(cl_command_queue queue);
cl_context context_of(cl_mem buffer);
cl_context context_of(cl_program program);
cl_context context_of(cl_kernel kernel);
cl_context context_of(cl_event event);

/// With the twin, if there is one.
std::vector<cl_device_id> devices_of(cl_platform_id platform);

/// Whether the settings apply to it.
bool is_affected(cl_device_id device);
bool is_affected(cl_context context);

}  // namespace layer
