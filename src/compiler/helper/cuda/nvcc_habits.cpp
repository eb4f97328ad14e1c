// Mends what nvcc accepts and Clang does not.
//
// Before: #pragma unroll  x = 1;     __shared__ alignas(16) int a[4];     asm("%0, %laneid" : ...)
// After:                  x = 1;     __shared__ _Alignas(16) int a[4];    asm("%0, %%laneid" : ...)

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <span>

#include "compiler/helper/cuda/tokens.h"

namespace clyoke::compiler::cuda {
namespace {

bool is_one_of(const Token& token, std::initializer_list<llvm::StringRef> words) {
  return llvm::is_contained(words, token.text);
}

void escape_registers(std::string& literal) {
  for (auto at = literal.find('%'); at != std::string::npos; at = literal.find('%', at + 2)) {
    if (llvm::isAlpha(literal[at + 1])) literal.insert(at, "%");
  }
}

/// `rest` is what follows `asm`. Only assembly with operands has escapes.
void mend_assembly(std::span<Token> rest) {
  const auto end = llvm::find_if(rest, [](auto& it) { return is_one_of(it, {":", "::", ")"}); });
  if (end == rest.end() || end->text == ")") return;
  for (Token& token : std::span(rest.begin(), end)) escape_registers(token.text);
}

}  // namespace

void accept_nvcc_habits(std::vector<Token>& tokens) {
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    Token& before = tokens[at - 1];
    Token& token = tokens[at];
    if (before.text.starts_with("#pragma") && llvm::StringRef(before.text).contains("unroll") &&
        !is_one_of(token, {"for", "while", "do"})) {
      before.text = "#pragma";
    } else if (token.text == "alignas" && is_one_of(before, {")", "static", "const", "extern"})) {
      token.text = "_Alignas";
    } else if (is_one_of(before, {"asm", "__asm", "__asm__"})) {
      mend_assembly(std::span(tokens).subspan(at));
    }
  }
}

}  // namespace clyoke::compiler::cuda
