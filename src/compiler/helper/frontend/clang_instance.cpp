#include "compiler/helper/frontend/clang_instance.h"

#include <clang/Frontend/CompilerInvocation.h>

#include <vector>

namespace clyoke::compiler {

namespace {

constexpr const char* driver_header = "/<clang>/driver.h";

std::vector<const char*> opencl_arguments(const Dialect& dialect) {
  std::vector<const char*> arguments = {
      "-triple", "spir64", "-x", "cl", "-cl-std=CL3.0", "-fdeclare-opencl-builtins",
      // A driver that lacks one of these rejects the text itself.
      "-cl-ext=+all,-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue",
      "-include", VirtualFiles::base_header, "-include", driver_header, "-cl-kernel-arg-info",
      "-debug-info-kind=limited", "-ferror-limit", "20"};
  if (!dialect.has_fp64) arguments.push_back("-cl-ext=-cl_khr_fp64,-__opencl_c_fp64");
  return arguments;
}

std::vector<const char*> cuda_arguments() {
  return {"-triple", "nvptx64-nvidia-cuda", "-x", "cuda", "-std=gnu++17", "-fcuda-is-device",
          "-target-cpu", "sm_70", "-target-sdk-version=12.0", "-fcuda-allow-variadic-functions",
          "-fno-builtin", "-fno-threadsafe-statics", "-fno-rtti", "-fgnuc-version=12",
          // Kernels often read memory as another type, which nvcc lets pass.
          "-relaxed-aliasing", "-debug-info-kind=line-tables-only"};
}

}  // namespace

std::unique_ptr<clang::CompilerInstance> make_clang(
    const std::string& text, const Dialect& dialect,
    const llvm::IntrusiveRefCntPtr<VirtualFiles>& files, clang::DiagnosticConsumer& diagnostics) {
  constexpr const char* main_file = "/<main>/program.cl";
  files->give(main_file, {"<program>", text});
  files->give(driver_header, {"<driver>", dialect.definitions});

  std::vector<const char*> arguments =
      dialect.language == Language::cuda ? cuda_arguments() : opencl_arguments(dialect);
  arguments.insert(arguments.end(),
                   {"-nostdsysteminc", "-nobuiltininc",
                    // No pass runs, but only an optimising front end marks aliasing. Marks for
                    // lifetimes would send each `break` and `return` through a switch.
                    "-O2", "-disable-llvm-passes", "-disable-lifetime-markers", "-ffp-contract=on",
                    "-dwarf-version=4", "-fdebug-compilation-dir=.",
                    // Older drivers and nvcc accept much that has since become an error by default.
                    "-Wno-everything", "-fno-spell-checking", "-disable-free", main_file});

  auto clang = std::make_unique<clang::CompilerInstance>();
  clang->createDiagnostics(&diagnostics, false);
  clang::CompilerInvocation::CreateFromArgs(clang->getInvocation(), arguments,
                                            clang->getDiagnostics());
  // Anew, for the options that have just been read.
  clang->createDiagnostics(&diagnostics, false);
  clang->setVerboseOutputStream(llvm::nulls());
  clang->createFileManager(files);
  return clang;
}

}  // namespace clyoke::compiler
