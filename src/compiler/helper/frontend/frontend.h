#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/analysis.h"
#include "compiler/source.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

// From source to IR, in two steps. Everything after the first starts from the flat text, so that
// analysing, rewriting and the driver all see the same program.
namespace clyoke::compiler {

struct FlatSource {
  std::string text;
  Dialect dialect;
};

/// Resolves includes and conditions. Throws ErrorKind::job with the preprocessor's errors.
FlatSource preprocess(const Source& source, Host& host);

struct Translation {
  /// Null if there are errors.
  std::unique_ptr<llvm::Module> module;
  std::string errors;
  /// Those whose declarations Clang understood.
  std::vector<KernelSignature> kernels;
};

/// If `wanted` is given, functions that are neither static nor named in it are only declared.
Translation translate(const FlatSource& source, llvm::LLVMContext& context,
                      const std::set<std::string>* wanted = nullptr);

}  // namespace clyoke::compiler
