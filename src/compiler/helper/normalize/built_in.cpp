#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

#include <optional>
#include <string>

#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {
namespace {

/// From "unsigned int vector[4] const AS1*" to "uint4*".
std::string opencl_spelling(llvm::StringRef demangled) {
  const bool is_pointer = demangled.consume_back("*");
  std::string type;
  for (llvm::StringRef word : llvm::split(demangled, ' ')) {
    if (word == "unsigned") {
      type += 'u';
    } else if (word == "_Atomic") {
      type.insert(0, "atomic_");
    } else if (word.consume_front("vector[")) {
      type += word.drop_back();
    } else if (word != "const" && word != "volatile" && word != "signed" &&
               !word.starts_with("AS")) {
      type += word;
    }
  }
  return is_pointer ? type + "*" : type;
}

}  // namespace

std::optional<BuiltIn> built_in_of(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration()) return std::nullopt;
  if (callee->getName() == "printf") return BuiltIn{"printf", {"char*"}};
  // All others are overloaded, so their names are mangled.
  if (!callee->getName().starts_with("_Z")) return std::nullopt;

  const std::string demangled = llvm::demangle(callee->getName());
  auto [name, parameters] = llvm::StringRef(demangled).split('(');
  if (!parameters.consume_back(")")) return std::nullopt;
  BuiltIn built_in{name.str(), {}};
  if (parameters.empty()) return built_in;
  for (const llvm::StringRef parameter : llvm::split(parameters, ", ")) {
    built_in.parameter_types.push_back(opencl_spelling(parameter));
  }
  return built_in;
}

}  // namespace clyoke::compiler
