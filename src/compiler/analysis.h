#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/signature.h"
#include "compiler/footprint.h"
#include "compiler/source.h"

namespace clyoke::compiler {

/// A kernel's signature, and what its body does.
struct KernelInfo : KernelSignature {
  /// Null if the compiler cannot follow the kernel. One in OpenCL C then goes to the driver as
  /// written.
  std::shared_ptr<const Footprint> footprint;
  /// Why it is null, as "file:line: cause".
  std::string obstacle;
  Language language = Language::opencl;
  /// From `__launch_bounds__`: the most threads that a block may have. Otherwise 0.
  std::uint64_t launch_bound = 0;

  /// No driver takes CUDA as it is written.
  bool can_run() const { return footprint || language == Language::opencl; }
};

/// What it takes for Clang to read a text as the driver does.
struct Dialect {
  bool has_fp64 = true;
  /// A `#define` for each of the driver's macros that the text uses.
  std::string definitions;
  Language language = Language::opencl;
  /// Those of `Source::given_names` that matter.
  std::vector<std::string> given_names;
  /// A kernel that is named here cannot go to a driver as it is written.
  LoadedArguments loaded_arguments;
};

/// What the compiler makes of a program.
struct Analysis {
  /// The source as one text that needs no other file. Every condition of the preprocessor is
  /// decided, so a driver builds exactly what was analysed.
  std::string text;
  Dialect dialect;
  /// Clang's messages if it rejects the text, which a driver may still accept.
  std::string errors;
  /// With errors, some may be missing.
  std::vector<KernelInfo> kernels;
};

}  // namespace clyoke::compiler
