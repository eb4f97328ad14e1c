#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/signature.h"
#include "device/info.h"
#include "device/memory.h"

namespace clyoke::device {

class LaunchGuard;

/// A kernel and the arguments set on it. One thread at a time may use it.
class Kernel {
 public:
  void set_memory(unsigned index, const Memory& memory);
  void set_value(unsigned index, std::span<const std::byte> value);
  void set_local_bytes(unsigned index, std::size_t size);

 private:
  friend class Queue;
  friend class Program;
  Kernel() = default;

  /// How errors call it.
  std::string label_;
  std::shared_ptr<cl::Kernel> handle_;
  /// Null unless the driver needs one.
  std::shared_ptr<LaunchGuard> guard_;
};

/// OpenCL lets a quotient or square root of floats be a few ulp off. `exact` is as in CUDA, on
/// devices that can do it.
enum class Division : std::uint8_t { native, exact };

/// Source that has been built for one device. Any thread may use it.
class Program {
 public:
  /// Throws ErrorKind::job with the compiler's log if the source is at fault.
  Program(const cl::Context& context, const Info& info, std::string source, Division division);

  /// Drivers give types as the source spells them, so only the built-in ones are resolved.
  const std::vector<KernelSignature>& kernels() const { return kernels_; }
  Kernel make_kernel(const std::string& name) const { return make_kernel(name, name); }
  /// For a kernel that the user knows by another name.
  Kernel make_kernel(const std::string& name, const std::string& shown_name) const;

 private:
  std::shared_ptr<cl::Program> handle_;
  std::vector<KernelSignature> kernels_;
  /// What the driver calls each of `kernels_`.
  std::vector<std::string> driver_names_;
  std::vector<std::shared_ptr<LaunchGuard>> guards_;
};

}  // namespace clyoke::device
