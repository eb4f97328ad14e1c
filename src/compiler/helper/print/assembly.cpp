#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

#include <string>
#include <vector>

#include "compiler/helper/print/statements.h"

namespace clyoke::compiler {
namespace {

/// From LLVM's "mov.u32 $0, %clock" back to "mov.u32 %0, %%clock".
std::string assembly_as_written(llvm::StringRef text) {
  std::string written;
  while (!text.empty()) {
    if (text.consume_front("$$")) {
      written += '$';
    } else if (text.consume_front("${:uid}")) {
      written += "%=";
    } else {
      written +=
          text.front() == '%' ? "%%" : std::string(1, text.front() == '$' ? '%' : text.front());
      text = text.drop_front();
    }
  }
  return written;
}

}  // namespace

std::string assembly_output(Spelling& spelling, const llvm::CallInst& call, unsigned index) {
  const std::string name = spelling.value(&call);
  return call.getType()->isStructTy() ? fmt::format("{}_{}", name, index) : name;
}

std::string print_assembly(Spelling& spelling, const llvm::CallInst& call) {
  const auto& assembly = llvm::cast<llvm::InlineAsm>(*call.getCalledOperand());
  std::vector<std::string> outputs;
  std::vector<std::string> inputs;
  std::vector<std::string> clobbers;
  for (llvm::StringRef constraint : llvm::split(assembly.getConstraintString(), ',')) {
    if (constraint.consume_front("~")) {
      clobbers.push_back(string_literal(constraint.trim("{}")));
    } else if (constraint.starts_with("=")) {
      outputs.push_back(
          fmt::format("{}({})", string_literal(constraint),
                      assembly_output(spelling, call, static_cast<unsigned>(outputs.size()))));
    } else if (!constraint.empty()) {
      inputs.push_back(
          fmt::format("{}({})", string_literal(constraint),
                      spelling.value(call.getArgOperand(static_cast<unsigned>(inputs.size())))));
    }
  }
  return fmt::format("__asm__ {}({} : {} : {} : {});",
                     assembly.hasSideEffects() ? "__volatile__" : "",
                     string_literal(assembly_as_written(assembly.getAsmString())),
                     fmt::join(outputs, ", "), fmt::join(inputs, ", "), fmt::join(clobbers, ", "));
}

}  // namespace clyoke::compiler
