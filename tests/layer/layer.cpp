// An OpenCL layer that changes how a device looks and behaves. Name it in OPENCL_LAYERS, and set
// the variables that settings.h lists.

#include "roles.h"

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                 void* param_value, size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return layer::answer<cl_layer_api_version>(CL_LAYER_API_VERSION_100, param_value_size,
                                             param_value, param_value_size_ret);
}

extern "C" cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret,
                              const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof(cl_icd_dispatch) / sizeof(void*));
  std::memcpy(&layer::driver, target_dispatch, *num_entries_ret * sizeof(void*));
  static cl_icd_dispatch table = layer::driver;
  // From the innermost to the outermost.
  layer::play_devices(table);
  layer::play_memory(table);
  layer::play_launches(table);
  layer::play_queues(table);
  layer::play_faults(table);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
