#pragma once

#include <llvm/IR/Module.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/signature.h"
#include "compiler/analysis.h"

// A CUDA program as Clang gives it.
namespace clyoke::compiler::cuda {

/// A kernel's parameter or a program's variable, and the arguments that can stand for it.
struct Slot {
  struct Part {
    ArgumentSignature signature;
    /// In the slot's value.
    std::uint64_t offset = 0;
    /// Of what a pointer points at, or of a struct.
    std::uint64_t alignment = 1;
  };
  std::vector<Part> parts;
  /// Its one part is a pointer to it. Otherwise the parts make up its value.
  bool is_in_buffer = false;
  /// The parts are the members of a struct.
  bool is_split = false;
};

struct Variable {
  std::string name;
  Slot slot;
  bool has_initializer = false;
  /// It is `const`, so nothing can give it another value.
  bool is_fixed = false;
};

struct Kernel {
  /// As a user picks it.
  std::string name;
  /// Its function in the module. Empty for a template.
  std::string symbol;
  std::vector<Slot> parameters;
  std::uint64_t launch_bound = 0;
};

struct CompileError {
  std::string message;
  /// In the text: its own place, and then those of its notes.
  std::vector<std::size_t> offsets;
  bool is_unknown_name = false;
};

struct Program {
  /// With errors, the rest is empty.
  std::vector<CompileError> errors;
  std::unique_ptr<llvm::Module> module;
  std::vector<Kernel> kernels;
  /// By their symbols.
  std::map<std::string, Variable> variables;
};

/// Skips the bodies of host functions.
Program compile(const std::string& text, llvm::LLVMContext& context);

}  // namespace clyoke::compiler::cuda
