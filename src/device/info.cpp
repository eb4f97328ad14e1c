#include "device/info.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <system_error>
#include <thread>

#include "clyoke/error.h"
#include "device/drivers.h"
#include "device/opencl.h"
#include "device/quirks.h"
#include "device/signal_handlers.h"

namespace clyoke::device {
namespace {

/// As much as the system will surely give to a thread for each core.
std::size_t affordable_stack() {
  // A default work-group then has a usual stack, 8 MiB, for each work-item.
  constexpr std::size_t ample = std::size_t{2} << 30;
  constexpr int strict_accounting = 2;
  const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const std::size_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  rlimit address_space{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &address_space);
  getrlimit(RLIMIT_DATA, &data);
  std::size_t for_all = std::min(address_space.rlim_cur, data.rlim_cur);
  int overcommit = 0;
  std::ifstream("/proc/sys/vm/overcommit_memory") >> overcommit;
  if (overcommit == strict_accounting) for_all = std::min(for_all, memory);
  return std::bit_floor(std::min({ample, memory / 4, for_all / 32 / cores}));
}

/// While this lives, new threads get stacks that are far larger than usual, at the cost of address
/// space alone.
///
/// PoCL keeps the private memory of a whole work-group on the stack of a thread that it starts as
/// it is loaded, and reports 1 KiB of it for any kernel. A frame that is too large also steps over
/// the usual guard page, and writes to whatever lies beyond, so the guard is as large as the stack.
class LargeStacks {
 public:
  LargeStacks() {
    pthread_getattr_default_np(&usual_);
    std::size_t usual_size = 0;
    pthread_attr_getstacksize(&usual_, &usual_size);
    const std::size_t size = affordable_stack();
    if (size <= usual_size) return;
    pthread_attr_t large;
    pthread_getattr_default_np(&large);
    pthread_attr_setstacksize(&large, size);
    pthread_attr_setguardsize(&large, size);
    pthread_setattr_default_np(&large);
    pthread_attr_destroy(&large);
  }
  LargeStacks(const LargeStacks&) = delete;
  LargeStacks& operator=(const LargeStacks&) = delete;
  ~LargeStacks() {
    pthread_setattr_default_np(&usual_);
    pthread_attr_destroy(&usual_);
  }

 private:
  pthread_attr_t usual_{};
};

std::string trimmed(const std::string& text) {
  const std::size_t begin = text.find_first_not_of(' ');
  if (begin == std::string::npos) return "";
  return text.substr(begin, text.find_last_not_of(' ') + 1 - begin);
}

DeviceType type_of(const cl::Device& device, std::string_view platform) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  if (quirks::is_simulator(platform)) return DeviceType::accelerator;
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return DeviceType::cpu;
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceType::gpu : DeviceType::accelerator;
}

Info describe(const cl::Device& device, const std::string& platform, std::size_t platform_index,
              std::size_t index) {
  Info info;
  info.id = fmt::format("{}:{}", platform_index, index);
  info.name = trimmed(device.getInfo<CL_DEVICE_NAME>());
  info.type = type_of(device, platform);
  info.platform = platform;
  info.driver = device.getInfo<CL_DRIVER_VERSION>();
  info.units = std::max(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), 1U);
  info.memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  info.fp64 = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0;
  info.platform_index = platform_index;
  info.index = index;
  if (info.is_cpu()) {
    // Every 64-bit processor has four, though rusticl says one, which a job would take for a GPU.
    info.lanes = std::max(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(), 4U);
    if (quirks::has_only_avx2(info.name)) info.lanes = std::min(info.lanes, 8U);
  }
  info.has_sub_devices = device.getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() > 1;
  info.largest_allocation = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  info.largest_constant = device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>();
  info.local_memory = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  if (quirks::takes_inline_ptx(platform)) {
    info.compute_capability = 10 * device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                              device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
  }
  std::istringstream extensions(device.getInfo<CL_DEVICE_EXTENSIONS>());
  for (std::string name; extensions >> name;) info.extensions.push_back(name);
  info.handle = std::make_shared<cl::Device>(device);
  return info;
}

/// Drivers set themselves up inside their first calls, and not all can do so from two threads.
class DriverStart {
  static std::mutex& one_at_a_time() {
    static std::mutex mutex;
    return mutex;
  }

  std::scoped_lock<std::mutex> lock_{one_at_a_time()};
  LargeStacks for_drivers_threads_;
  HandlerGuard handlers_;
};

std::vector<Info> devices_of(const cl::Platform& platform, std::size_t platform_index) {
  std::vector<cl::Device> devices;
  if (platform.getDevices(CL_DEVICE_TYPE_ALL, &devices) != CL_SUCCESS) return {};
  const std::string name = trimmed(platform.getInfo<CL_PLATFORM_NAME>());
  std::vector<Info> found;
  found.reserve(devices.size());
  for (const cl::Device& it : devices)
    found.push_back(describe(it, name, platform_index, found.size()));
  return found;
}

/// If `is_narrowed`, the drivers come from `OnlyDrivers`.
std::vector<cl::Platform> all_platforms(bool is_narrowed) {
  std::vector<cl::Platform> platforms;
  {
    const quirks::DriverListGuard guard;
    cl::Platform::get(&platforms);
  }
  // Loaders differ in the variables that they heed. Debian's, which a wheel carries, passes over
  // OCL_ICD_FILENAMES.
  for (const auto& [library, file] : registered_drivers()) {
    if (!file.empty() && !is_narrowed) continue;
    try {
      const cl::Platform named(load_driver(library));
      if (std::ranges::count(platforms, named) == 0) platforms.push_back(named);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `driver_failures` says why.
    }
  }
  return platforms;
}

std::vector<std::string> libraries_besides(const std::vector<Info>& deferred) {
  std::vector<std::string> libraries;
  for (const Driver& it : registered_drivers()) {
    if (std::ranges::count(deferred, it.library, &Info::library) == 0)
      libraries.push_back(it.library);
  }
  return libraries;
}

std::vector<Info> completed_list(std::vector<Info> found, bool has_platforms) {
  if (found.empty()) {
    throw Error(ErrorKind::arguments,
                fmt::format("{}. For the CPU, install PoCL (apt install pocl-opencl-icd); for a "
                            "GPU, its vendor's OpenCL driver (nvidia-opencl-icd, intel-opencl-icd "
                            "or rocm-opencl-icd){}",
                            has_platforms || !registered_drivers().empty()
                                ? "no installed OpenCL driver has a device"
                                : "no OpenCL driver is installed",
                            failure_lines()));
  }
  std::ranges::stable_sort(found, {}, &Info::platform_index);
  mark_defaults(found);
  return found;
}

}  // namespace

std::vector<Info> discover(const std::vector<Info>& known, const std::vector<Info>& deferred) {
  std::optional<OnlyDrivers> only;
  try {
    if (!deferred.empty()) only.emplace(libraries_besides(deferred));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): then all drivers load.
  }
  const DriverStart start;
  const std::vector<cl::Platform> platforms = all_platforms(only.has_value());
  std::vector<Info> found = only ? deferred : std::vector<Info>();
  const bool keeps_ids = only.has_value();
  only.reset();

  std::map<cl_platform_id, std::string> libraries;
  for (const Driver& it : registered_drivers())
    libraries[platform_if_loaded(it.library)] = it.library;
  std::size_t next_new = known.empty() ? 0 : known.back().platform_index + 1;
  for (std::size_t index = 0; index < platforms.size(); ++index) {
    const std::string& library = libraries[platforms[index]()];
    const std::string name = trimmed(platforms[index].getInfo<CL_PLATFORM_NAME>());
    const auto earlier = std::ranges::find_if(known, [&](const Info& it) {
      return it.library == library && it.platform == name &&
             std::ranges::count(found, it.platform_index, &Info::platform_index) == 0;
    });
    std::size_t number = index;
    if (keeps_ids) number = earlier != known.end() ? earlier->platform_index : next_new++;
    for (Info& info : devices_of(platforms[index], number)) {
      info.library = library;
      found.push_back(std::move(info));
    }
  }
  return completed_list(std::move(found), !platforms.empty());
}

Info with_handle(Info info) {
  if (info.handle) return info;
  const DriverStart start;
  const std::vector<Info> now = devices_of(cl::Platform(load_driver(info.library)), 0);
  if (info.index >= now.size() || now[info.index].name != info.name) {
    throw Error(ErrorKind::device, "its driver no longer offers it");
  }
  info.handle = now[info.index].handle;
  return info;
}

}  // namespace clyoke::device
