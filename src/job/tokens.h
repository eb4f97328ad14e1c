#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "job/value.h"

namespace clyoke::job {

inline constexpr std::size_t longest_expression = 2000;
inline constexpr std::size_t deepest_expression = 32;

/// What is wrong with an expression. Whoever catches it knows where that was written.
struct Mistake : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `problem`, after a quote of the expression `text`.
std::string in_context(std::string_view text, std::string_view problem);

struct Token {
  enum class Kind : std::uint8_t { name, literal, function, symbol };

  Kind kind = Kind::symbol;
  std::string text;
  /// Of a literal.
  Value value;

  bool is_operand() const { return kind == Kind::name || kind == Kind::literal; }
  bool is_equality() const { return text == "==" || text == "!="; }
};

/// Each name once, in order.
std::vector<std::string> names_among(const std::vector<Token>& tokens);

bool is_identifier(std::string_view text);

/// Splits an expression, and refuses what muparser would accept but job files do not, or would
/// explain badly. Throws Mistake.
std::vector<Token> tokenize(std::string_view text);

}  // namespace clyoke::job
