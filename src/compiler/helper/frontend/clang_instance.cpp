#include "compiler/helper/frontend/clang_instance.h"

#include <clang/Frontend/CompilerInvocation.h>

#include <vector>

namespace clyoke::compiler {

std::unique_ptr<clang::CompilerInstance> make_clang(
    const std::string& text, const Dialect& dialect,
    const llvm::IntrusiveRefCntPtr<VirtualFiles>& files, clang::DiagnosticConsumer& diagnostics) {
  constexpr const char* main_file = "/<main>/program.cl";
  constexpr const char* driver_header = "/<clang>/driver.h";
  files->give(main_file, {"<program>", text});
  files->give(driver_header, {"<driver>", dialect.definitions});

  std::vector<const char*> arguments = {
      "-triple", "spir64", "-x", "cl", "-cl-std=CL3.0", "-fdeclare-opencl-builtins",
      // A driver that lacks one of these rejects the text itself.
      "-cl-ext=+all,-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue",
      "-nostdsysteminc", "-nobuiltininc", "-include", VirtualFiles::base_header, "-include",
      driver_header,
      // No pass runs, but only an optimising front end marks aliasing. Marks for lifetimes would
      // send each `break` and `return` through a switch.
      "-O2", "-disable-llvm-passes", "-disable-lifetime-markers", "-ffp-contract=on",
      "-cl-kernel-arg-info", "-debug-info-kind=limited", "-dwarf-version=4",
      "-fdebug-compilation-dir=.",
      // Older drivers accept much that has since become an error by default.
      "-Wno-everything", "-ferror-limit", "20", "-fno-spell-checking", "-disable-free", main_file};
  if (!dialect.has_fp64) arguments.push_back("-cl-ext=-cl_khr_fp64,-__opencl_c_fp64");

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
