#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "clyoke/device_info.h"

namespace cl {
class CommandQueue;
class Context;
class Device;
class Event;
class Kernel;
class Program;
}  // namespace cl

namespace clyoke::device {

/// A device as its driver describes it, before it is opened.
struct Info : DeviceInfo {
  std::size_t platform_index = 0;
  std::size_t index = 0;
  /// The floats in one vector register.
  std::uint32_t lanes = 1;
  bool has_sub_devices = false;
  std::uint64_t largest_allocation = 0;
  std::uint64_t largest_constant = 0;
  std::uint64_t local_memory = 0;
  /// Such as 90 for an H100, where the driver takes inline PTX. Otherwise 0.
  std::uint32_t compute_capability = 0;
  std::vector<std::string> extensions;
  /// Its driver, if that can be loaded on its own.
  std::string library;
  /// Null until the driver is loaded.
  std::shared_ptr<const cl::Device> handle;
  /// Where what is learned about it is kept from run to run. Empty keeps nothing.
  std::string cache_folder;

  bool is_cpu() const { return type == DeviceType::cpu; }
  /// It is neither another process's nor imagined.
  bool can_open() const { return handle || !library.empty(); }
  /// How messages call it.
  std::string label() const {
    return id + " (" + name + (host.empty() ? ")" : " on " + host + ")");
  }
};

/// Every device of every driver. Throws, saying what to install, if there is none.
///
/// The drivers of `deferred` stay unloaded. Those are some of `known`, an earlier answer, whose ids
/// are kept. With any, this must be the process's first use of OpenCL, on its only thread.
std::vector<Info> discover(const std::vector<Info>& known = {},
                           const std::vector<Info>& deferred = {});
/// Loads a deferred device's driver. Throws ErrorKind::device if the device is no longer there.
Info with_handle(Info info);

/// Marks every GPU and accelerator, and the devices of one driver for the CPU.
void mark_defaults(std::vector<Info>& devices);

/// The devices that `--platform` and `--device` name; either may be empty. Throws
/// ErrorKind::arguments, listing what exists, if some part of them matches nothing.
std::vector<Info> select(const std::vector<Info>& all, const std::string& platform,
                         const std::string& devices);

}  // namespace clyoke::device
