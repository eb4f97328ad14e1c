#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/source.h"

namespace clyoke::compiler::cuda {

struct Token {
  /// A pragma is one token, which begins with '#'.
  std::string text;
  /// An index into `TokenList::files`.
  std::uint32_t file = 0;
  std::uint32_t line = 0;
};

/// A program once its macros are expanded, with clyoke's headers in it.
struct TokenList {
  std::vector<Token> tokens;
  /// As messages call them.
  std::vector<std::string> files;
  /// Those that were not found, apart from the headers of C, C++ and CUDA's runtime.
  std::vector<std::string> missing_headers;
};

/// Begins the name of a variable that points at a kernel which `Source::kernels` asks for.
inline constexpr const char* request_prefix = "__clyoke_request_";

/// Skips headers that it cannot find. Throws ErrorKind::job with the preprocessor's other errors.
TokenList tokenize(const Source& source, Host& host);

/// The last step of `tokenize`.
void accept_nvcc_habits(std::vector<Token>& tokens);

}  // namespace clyoke::compiler::cuda
