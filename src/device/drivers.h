#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

struct _cl_platform_id;  // NOLINT(bugprone-reserved-identifier): OpenCL's name.

// The OpenCL loader loads every registered driver at its first call, and passes over those that
// fail in silence. These reach one driver at a time, by the same protocol: cl_khr_icd.
namespace clyoke::device {

struct Driver {
  /// As dlopen takes it.
  std::string library;
  /// The .icd file that names it. Empty if OCL_ICD_FILENAMES does, which not every loader reads.
  std::string file;
};

std::vector<Driver> registered_drivers();

/// A sentence for each registered driver that does not load, or that has no platform.
std::vector<std::string> driver_failures();
/// The same as further lines of a message.
std::string failure_lines();

/// Loads a driver without the loader, whose functions then work on it all the same. Throws
/// ErrorKind::device unless it has one platform, for which that holds.
_cl_platform_id* load_driver(const std::string& library);
/// The same if the process has it already, and otherwise null.
_cl_platform_id* platform_if_loaded(const std::string& library);

/// While this lives, the loader's first call finds only some drivers. It changes the environment,
/// so no other thread may be running.
class OnlyDrivers {
 public:
  /// Throws if it cannot write a temporary folder.
  explicit OnlyDrivers(const std::vector<std::string>& libraries);
  OnlyDrivers(const OnlyDrivers&) = delete;
  OnlyDrivers& operator=(const OnlyDrivers&) = delete;
  ~OnlyDrivers();

 private:
  std::filesystem::path folder_;
  std::optional<std::string> vendors_;
  std::optional<std::string> filenames_;
};

}  // namespace clyoke::device
