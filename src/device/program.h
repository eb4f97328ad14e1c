#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/memory.h"

namespace cl {
class Context;
class Kernel;
class Program;
}  // namespace cl

namespace clyoke::device {

class LaunchGuard;
struct Info;

enum class AddressSpace : std::uint8_t { none, global, constant, local };

struct ArgumentInfo {
  std::string name;
  /// As the source spells it, without `*`.
  std::string type_name;
  AddressSpace space = AddressSpace::none;
  bool is_const = false;
};

struct KernelInfo {
  std::string name;
  std::vector<ArgumentInfo> arguments;
  std::array<std::size_t, 3> required_local{};
  std::size_t largest_group = 1;
  /// For each work-item, and for each work-group apart from its arguments.
  std::uint64_t private_bytes = 0;
  std::uint64_t local_bytes = 0;
};

/// A kernel and the arguments set on it. One thread at a time may use it.
class Kernel {
 public:
  void set_memory(unsigned index, const Memory& memory);
  void set_value(unsigned index, std::span<const std::byte> value);
  void set_local_bytes(unsigned index, std::size_t size);

 private:
  friend class Queue;
  friend class Program;
  Kernel(const std::string& name, std::shared_ptr<cl::Kernel> handle,
         std::shared_ptr<LaunchGuard> guard);

  /// How errors call it.
  std::string label_;
  std::shared_ptr<cl::Kernel> handle_;
  /// Null unless the driver needs one.
  std::shared_ptr<LaunchGuard> guard_;
};

/// Source that has been built for one device. Any thread may use it.
class Program {
 public:
  /// Throws ErrorKind::job with the compiler's log if the source is at fault.
  Program(const cl::Context& context, const Info& info, std::string source);

  const std::vector<KernelInfo>& kernels() const { return kernels_; }
  Kernel make_kernel(const std::string& name) const;

 private:
  std::shared_ptr<const cl::Program> handle_;
  std::vector<KernelInfo> kernels_;
  /// What the driver calls each of `kernels_`.
  std::vector<std::string> driver_names_;
  std::vector<std::shared_ptr<LaunchGuard>> guards_;
};

}  // namespace clyoke::device
