#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

// What particular drivers do that the OpenCL standard does not lead one to expect.
namespace clyoke::device::quirks {

/// PoCL renames a kernel or argument that is called like a built-in, such as `step`.
constexpr std::string_view name_in_source(std::string_view reported) {
  constexpr std::string_view prefix = "_cl_";
  return reported.starts_with(prefix) ? reported.substr(prefix.size()) : reported;
}

/// PoCL loads a kernel's code anew for each launch that is wider than any before, and miscounts
/// the users of that code, to the point of an abort, if a narrower launch is still running. Its
/// devices share those counts when they build the same source. Seen in 3.1 and 5.0.
constexpr bool aborts_on_wider_launch(std::string_view platform) {
  return platform == "Portable Computing Language";
}

/// PoCL compiles a CPU's kernels for the host's own architecture, and defines its macros.
constexpr bool compiles_for_host(std::string_view platform) {
  return platform == "Portable Computing Language";
}

/// PoCL reports the processor's own vectors even when it is told to compile for an older one, which
/// it then names.
constexpr bool has_only_avx2(std::string_view device) {
  return device.starts_with("pthread-haswell") || device.starts_with("cpu-haswell");
}

/// NVIDIA's driver pins the pages under a mapped CL_MEM_USE_HOST_PTR buffer. Its own pinned memory
/// takes three times as long to make, and every queue stands still meanwhile. Seen in 580.
constexpr bool pins_callers_pages(std::string_view platform) {
  return platform == "NVIDIA CUDA";
}

/// On NVIDIA's driver a failed command loses its context, so every later one fails too. Others may
/// complete a marker behind a kernel that never ran: PoCL 7.1 at times, and AMD's always.
constexpr bool fails_later_commands(std::string_view platform) {
  return platform == "NVIDIA CUDA";
}

/// NVIDIA's compiler takes PTX as inline assembly, which reaches float atomics and the warp.
constexpr bool takes_inline_ptx(std::string_view platform) {
  return platform == "NVIDIA CUDA";
}

/// Oclgrind claims to be a CPU, a GPU and an accelerator at once, and is far slower than any.
constexpr bool is_simulator(std::string_view platform) {
  return platform.starts_with("Oclgrind");
}

/// Intel's runtime lists an FPGA emulator, which is the CPU once more, as an accelerator.
constexpr bool is_emulator(std::string_view platform) {
  return platform.find("FPGA Emulation") != std::string_view::npos;
}

/// PoCL's kernels work in the very memory that a buffer wraps, so no mapping need bring it up to
/// date.
constexpr bool works_in_wrapped_memory(std::string_view platform) {
  return platform == "Portable Computing Language";
}

/// Mesa's rusticl may give the width of a subgroup as a kernel's largest work-group, though its CPU
/// runs any that the device allows. Seen in 22.3.
constexpr bool understates_largest_group(std::string_view device) {
  return device.starts_with("llvmpipe");
}

/// The same device leaves its loops after 65,535 turns in all, as a shader may, and says nothing.
constexpr bool cuts_loops_short(std::string_view device) {
  return device.starts_with("llvmpipe");
}

/// On Intel's CPU runtime, `native_exp` is wrong from the fourth digit, where CUDA's `__expf` is
/// within a few units of the last.
constexpr bool has_coarse_native_functions(std::string_view platform) {
  return platform == "Intel(R) OpenCL";
}

enum class HandlerOwner : std::uint8_t { host, runtime, compiler };

/// Whose signal handler lies in the shared library with that file name. PoCL and Intel's CPU
/// runtime install one for SIGFPE, and their compilers for nearly every signal.
constexpr HandlerOwner handler_owner(std::string_view library) {
  for (const std::string_view name :
       {"libLLVM", "libclang", "libcommon_clang", "libopencl-clang"}) {
    if (library.starts_with(name)) return HandlerOwner::compiler;
  }
  for (const std::string_view name : {"libpocl", "libintelocl", "libOclCpuBackEnd"}) {
    if (library.starts_with(name)) return HandlerOwner::runtime;
  }
  return HandlerOwner::host;
}

/// Khronos's loader cuts OCL_ICD_FILENAMES short where it lies, so that child processes would find
/// only the first driver. This puts it back.
class DriverListGuard {
 public:
  DriverListGuard() = default;
  DriverListGuard(const DriverListGuard&) = delete;
  DriverListGuard& operator=(const DriverListGuard&) = delete;
  ~DriverListGuard() {
    if (list_ != nullptr && whole_ != list_) whole_.copy(list_, whole_.size());
  }

 private:
  char* list_ = std::getenv("OCL_ICD_FILENAMES");
  std::string whole_ = list_ != nullptr ? list_ : "";
};

}  // namespace clyoke::device::quirks
