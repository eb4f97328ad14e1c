#include <array>
#include <fstream>
#include <string_view>

#include "roles.h"
#include "settings.h"

namespace layer {
namespace {

bool is_disguised(cl_platform_id platform) {
  std::array<char, 256> name{};
  if (!settings().oclgrind_as_gpu) return false;
  driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
  return std::string_view(name.data()) == "Oclgrind";
}

cl_int get_device_info(cl_device_id device, cl_device_info name, std::size_t room, void* into,
                       std::size_t* size) {
  const Settings& wanted = settings();
  if (is_disguised(fact<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM))) {
    if (name == CL_DEVICE_TYPE) return answer<cl_device_type>(CL_DEVICE_TYPE_GPU, room, into, size);
  } else if (is_affected(device)) {
    if (name == CL_DEVICE_TYPE && wanted.gpu) {
      return answer<cl_device_type>(CL_DEVICE_TYPE_GPU, room, into, size);
    }
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && wanted.no_fp64) {
      return answer<cl_device_fp_config>(0, room, into, size);
    }
    if (name == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT && wanted.scalar) {
      return answer<cl_uint>(1, room, into, size);
    }
    if (name == CL_DEVICE_PARTITION_MAX_SUB_DEVICES && wanted.scalar) {
      return answer<cl_uint>(0, room, into, size);
    }
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && wanted.memory) {
      return answer<cl_ulong>(*wanted.memory, room, into, size);
    }
  }
  return driver.clGetDeviceInfo(device, name, room, into, size);
}

cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                      std::size_t room, void* into, std::size_t* size) {
  if (name == CL_KERNEL_PRIVATE_MEM_SIZE && settings().private_memory && is_affected(device)) {
    return answer<cl_ulong>(*settings().private_memory, room, into, size);
  }
  return driver.clGetKernelWorkGroupInfo(kernel, device, name, room, into, size);
}

cl_platform_id empty_platform() {
  static const cl_icd_dispatch* object = &driver;
  return reinterpret_cast<cl_platform_id>(&object);
}

cl_int get_platforms(cl_uint room, cl_platform_id* into, cl_uint* count) {
  cl_uint real = 0;
  driver.clGetPlatformIDs(0, nullptr, &real);
  if (count != nullptr) *count = real + 1;
  if (room > 0) into[0] = empty_platform();
  return room > 1 ? driver.clGetPlatformIDs(room - 1, into + 1, nullptr) : CL_SUCCESS;
}

cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, std::size_t room,
                         void* into, std::size_t* size) {
  if (platform == empty_platform()) return answer("OpenCL 1.2 Empty", room, into, size);
  if (name == CL_PLATFORM_NAME && is_disguised(platform)) return answer("Maker", room, into, size);
  return driver.clGetPlatformInfo(platform, name, room, into, size);
}

cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* into,
                   cl_uint* count) {
  if (platform == empty_platform()) return CL_DEVICE_NOT_FOUND;
  if (!settings().twins) return driver.clGetDeviceIDs(platform, type, room, into, count);
  const std::vector<cl_device_id> devices = devices_of(platform);
  if (count != nullptr) *count = static_cast<cl_uint>(devices.size());
  std::copy_n(devices.begin(), std::min<std::size_t>(room, devices.size()), into);
  return CL_SUCCESS;
}

cl_program create_program(cl_context context, cl_uint count, const char** parts,
                          const std::size_t* sizes, cl_int* status) {
  std::string source;
  for (cl_uint i = 0; i < count; ++i) {
    source.append(parts[i], sizes != nullptr && sizes[i] > 0 ? sizes[i] : std::strlen(parts[i]));
  }
  if (is_affected(context)) {
    const std::string name = std::to_string(std::hash<std::string>()(source));
    std::ofstream(settings().sources + '/' + name + ".cl") << source;
  }
  return driver.clCreateProgramWithSource(context, count, parts, sizes, status);
}

}  // namespace

void play_devices(cl_icd_dispatch& table) {
  table.clGetDeviceInfo = get_device_info;
  table.clGetKernelWorkGroupInfo = get_group_info;
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceIDs = get_devices;
  if (settings().empty_platform) table.clGetPlatformIDs = get_platforms;
  if (!settings().sources.empty()) table.clCreateProgramWithSource = create_program;
}

}  // namespace layer
