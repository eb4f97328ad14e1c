#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clyoke {

enum class DeviceType : std::uint8_t { gpu, cpu, accelerator };

constexpr std::string_view name_of(DeviceType type) {
  if (type == DeviceType::gpu) return "gpu";
  return type == DeviceType::cpu ? "cpu" : "accelerator";
}

struct DeviceInfo {
  /// "P:D": the platform's number and the device's number within it.
  std::string id;
  std::string name;
  DeviceType type = DeviceType::cpu;
  std::string platform;
  std::string driver;
  std::uint32_t units = 1;
  std::uint64_t memory_bytes = 0;
  bool fp64 = false;
  /// Used when nothing is selected.
  bool is_default = false;
  /// The machine that it is in, under MPI.
  std::string host;
};

}  // namespace clyoke
