#include "exec/discovery.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string_view>
#include <system_error>

#include "clyoke/error.h"
#include "device/drivers.h"
#include "io/file/cache_file.h"

namespace clyoke::device {

template <class Archive>
void serialize(Archive& archive, Info& it) {
  archive(it.id, it.name, it.type, it.platform, it.driver, it.units, it.memory_bytes, it.fp64,
          it.platform_index, it.index, it.lanes, it.largest_allocation, it.largest_constant,
          it.local_memory, it.compute_capability, it.has_sub_devices, it.extensions, it.library);
}

}  // namespace clyoke::device

namespace clyoke::exec {
namespace {

using Infos = std::vector<device::Info>;

/// All that is known to decide which devices the drivers offer.
Key<Infos> machine_key() {
  constexpr int layout = 1;
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  auto key = Key<Infos>::of(layout, boot);
  for (const device::Driver& it : device::registered_drivers()) key.hash.add(it.library, it.file);

  constexpr std::array<std::string_view, 11> prefixes = {"OCL_",  "OPENCL_", "LD_",     "POCL_",
                                                         "CUDA_", "NVIDIA_", "GPU_",    "HIP_",
                                                         "ROCR_", "ZE_",     "RUSTICL_"};
  std::set<std::string> facts;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto leads = [&](std::string_view it) {
      return std::string_view(*entry).starts_with(it);
    };
    if (std::ranges::any_of(prefixes, leads)) facts.insert(*entry);
  }
  std::error_code is_absent;
  for (const char* folder : {"/dev", "/dev/dri"}) {
    for (const auto& node : std::filesystem::directory_iterator(folder, is_absent)) {
      facts.insert(node.path());
    }
  }
  for (const std::string& fact : facts) key.hash.add(fact);
  // Installing or upgrading a driver rewrites this.
  const auto installed = std::filesystem::last_write_time("/etc/ld.so.cache", is_absent);
  key.hash.add(installed.time_since_epoch().count());
  return key;
}

io::CacheFile devices_file(const std::filesystem::path& cache_folder) {
  return {cache_folder / "devices", machine_key()};
}

std::string bytes_of_devices(const Infos& devices) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(devices);
  return bytes.str();
}

Infos devices_in(const std::optional<std::string>& saved) {
  Infos devices;
  if (!saved) return devices;
  std::istringstream bytes(*saved);
  cereal::BinaryInputArchive{bytes}(devices);
  return devices;
}

/// Those of `known` whose drivers need not load yet.
Infos deferrable(const Infos& known, const EngineOptions& options) {
  Infos needed;
  try {
    needed = device::select(known, options.platform, options.device);
  } catch (const Error&) {
    // The error should list what there is now.
    return {};
  }
  if (options.device.empty() && std::ranges::any_of(needed, &device::Info::is_cpu)) {
    std::erase_if(needed, [](const device::Info& it) { return !it.is_cpu(); });
  }
  Infos deferred = known;
  std::erase_if(deferred, [&](const device::Info& it) {
    return it.library.empty() ||
           std::ranges::count(needed, it.platform_index, &device::Info::platform_index) > 0;
  });
  return deferred;
}

Infos discover_on_demand(const EngineOptions& options) {
  const io::CacheFile file = devices_file(options.cache_folder);
  const std::optional<std::string> saved = file.load();
  const Infos known = devices_in(saved);
  const Infos found = device::discover(known, deferrable(known, options));
  if (const std::string bytes = bytes_of_devices(found); bytes != saved) file.try_to_save(bytes);
  return found;
}

}  // namespace

Infos selected_devices(const EngineOptions& options) {
  const bool is_on_demand = options.loads_drivers_on_demand && !options.cache_folder.empty();
  Infos found = is_on_demand ? discover_on_demand(options) : device::discover();
  for (device::Info& info : found) info.cache_folder = options.cache_folder;
  try {
    return device::select(found, options.platform, options.device);
  } catch (const Error& error) {
    throw Error(error.kind(), error.what() + device::failure_lines());
  }
}

void forget_devices(const std::string& cache_folder) {
  std::error_code ignored;
  std::filesystem::remove(devices_file(cache_folder).path(), ignored);
}

}  // namespace clyoke::exec
