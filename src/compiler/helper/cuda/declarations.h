#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/helper/cuda/tokens.h"

namespace clyoke::compiler::cuda {

/// A declaration in a namespace or a class, as far as its tokens alone show. The numbers are
/// indices of tokens.
struct Declaration {
  enum class Kind : std::uint8_t { function, record, other };
  Kind kind = Kind::other;
  std::size_t begin = 0;
  /// Where a function's or record's definition begins, with its initialisers or bases. Otherwise
  /// the end.
  std::size_t body = 0;
  std::size_t end = 0;
  /// Of a function: its opening and closing parenthesis.
  std::size_t parameters = 0;
  std::size_t parameters_end = 0;
  /// The record that it is a member of, as an index among the declarations.
  std::optional<std::size_t> parent;
  /// The namespaces around it, as in "outer::inner::".
  std::string scope;
};

/// In the order of their beginnings. It needs no types, so it works on code that Clang rejects.
std::vector<Declaration> split_declarations(const std::vector<Token>& tokens);

bool is_identifier(const Token& token);

}  // namespace clyoke::compiler::cuda
