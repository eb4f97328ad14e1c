#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "job/value.h"

namespace clyoke::job {

/// What is wrong with an expression. Whoever catches it knows where that was written.
struct ExpressionError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `problem`, after a quote of the expression `text`.
std::string in_context(std::string_view text, std::string_view problem);

/// Names a column of the input even if something of the job's has the same name.
inline constexpr std::string_view input_prefix = "input.";

bool is_identifier(std::string_view text);

// clang-format off
/// The evaluator tells the groups apart by their order.
enum class Op : std::uint8_t {
  literal, name,
  // These yield 0 or 1.
  equal, unequal, less, at_most, greater, at_least, both, either, missing, logical_not,
  choose, min, max, negate, abs, ceil, floor, sqrt,
  add, subtract, multiply, mod, divide, power
};
// clang-format on

/// A node of a syntax tree, which is a list with each node after its operands.
struct Node {
  Op op = Op::literal;
  /// Indices of the operands. With only one, both are the same.
  std::size_t left = 0;
  std::size_t right = 0;
  /// For `choose`.
  std::size_t condition = 0;
  /// The literal, or the name as a word.
  Value value;
  /// Its part of the text that was parsed.
  std::string_view text;
};

/// Throws ExpressionError.
std::vector<Node> parse_expression(std::string_view text);

}  // namespace clyoke::job
