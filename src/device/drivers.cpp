#include "device/drivers.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "clyoke/error.h"
#include "device/opencl.h"

namespace clyoke::device {
namespace {

namespace fs = std::filesystem;

constexpr const char* vendors_variable = "OCL_ICD_VENDORS";
constexpr const char* filenames_variable = "OCL_ICD_FILENAMES";

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? std::optional<std::string>(value) : std::nullopt;
}

void set_variable(const char* name, const std::optional<std::string>& value) {
  value ? setenv(name, value->c_str(), 1) : unsetenv(name);
}

std::vector<fs::path> icd_files() {
  const fs::path usual = variable("OPENCL_VENDOR_PATH").value_or("/etc/OpenCL/vendors");
  const fs::path named = variable(vendors_variable).value_or(usual);
  if (named.extension() == ".icd") return {named.has_parent_path() ? named : usual / named};
  std::vector<fs::path> files;
  std::error_code is_no_folder;
  for (const fs::path& file : fs::directory_iterator(named, is_no_folder)) {
    if (file.extension() == ".icd") files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<cl_platform_id> platforms_in(void* library) {
  using Find = void* (*)(const char*);
  using List = cl_int (*)(cl_uint, cl_platform_id*, cl_uint*);
  const auto find = reinterpret_cast<Find>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto list =
      reinterpret_cast<List>(find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr);
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  if (list(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  return platforms;
}

/// Version 2 of cl_khr_icd needs a table that only the loader can make. Such a driver has a tag in
/// place of its first function.
cl_platform_id self_contained_platform(void* library) {
  constexpr std::uint64_t version_2_tag = 0x4F50454E434C3331;
  const std::vector<cl_platform_id> platforms = platforms_in(library);
  if (platforms.size() != 1) return nullptr;
  const auto* functions = *reinterpret_cast<const std::uintptr_t* const*>(platforms.front());
  return functions[0] == version_2_tag ? nullptr : platforms.front();
}

}  // namespace

std::vector<Driver> registered_drivers() {
  std::vector<Driver> drivers;
  std::istringstream list(variable(filenames_variable).value_or(""));
  for (std::string library; std::getline(list, library, ':');) {
    if (!library.empty()) drivers.push_back({library});
  }
  for (const fs::path& file : icd_files()) {
    std::string library;
    std::getline(std::ifstream(file), library);
    if (!library.empty()) drivers.push_back({library, file});
  }
  return drivers;
}

std::vector<std::string> driver_failures() {
  std::vector<std::string> failures;
  for (const Driver& driver : registered_drivers()) {
    // A driver may have started threads, so it is never closed.
    void* const library = dlopen(driver.library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library != nullptr && !platforms_in(library).empty()) continue;
    const std::string cause =
        library == nullptr ? fmt::format("does not load: {}", dlerror())
                           : "offers no platform; its hardware or its kernel module may be missing";
    failures.push_back(fmt::format("the driver in {} {}",
                                   driver.file.empty() ? filenames_variable : driver.file, cause));
  }
  return failures;
}

std::string failure_lines() {
  std::string lines;
  for (const std::string& failure : driver_failures()) lines += "\nNote that " + failure;
  return lines;
}

cl_platform_id load_driver(const std::string& library) {
  void* const loaded = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (loaded == nullptr) {
    throw Error(ErrorKind::device, fmt::format("its driver does not load: {}", dlerror()));
  }
  if (cl_platform_id platform = self_contained_platform(loaded)) return platform;
  throw Error(ErrorKind::device, fmt::format("its driver {} no longer offers it", library));
}

cl_platform_id platform_if_loaded(const std::string& library) {
  void* const loaded = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  return loaded != nullptr ? self_contained_platform(loaded) : nullptr;
}

OnlyDrivers::OnlyDrivers(const std::vector<std::string>& libraries)
    : vendors_(variable(vendors_variable)), filenames_(variable(filenames_variable)) {
  std::string name = fs::temp_directory_path() / "clyoke-drivers-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  folder_ = name;
  for (std::size_t i = 0; i < libraries.size(); ++i) {
    if (std::ofstream(folder_ / fmt::format("{}.icd", i)) << libraries[i] << std::flush) continue;
    fs::remove_all(folder_);
    throw std::system_error(std::make_error_code(std::errc::io_error));
  }
  // Khronos's loader puts no slash between the folder and a file's name.
  set_variable(vendors_variable, name + '/');
  set_variable(filenames_variable, std::nullopt);
}

OnlyDrivers::~OnlyDrivers() {
  set_variable(vendors_variable, vendors_);
  set_variable(filenames_variable, filenames_);
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace clyoke::device
