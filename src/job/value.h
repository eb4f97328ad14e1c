#pragma once

#include <optional>
#include <string_view>

#include "job/expression.h"

namespace clyoke::job {

/// From here on, a double may be a rounded integer.
inline constexpr double exact_integer_limit = 0x1p53;

/// Reads a decimal or hexadecimal integer with all 64 bits, or a real number.
std::optional<Value> parse_number(std::string_view text);

/// What a choice stands for: a number if it reads as one, or else the word.
Value choice_value(const std::string& choice);

inline bool is_word(const Value& value) {
  return std::holds_alternative<std::string>(value);
}

/// `value` must be a number.
double to_double(const Value& value);

/// An integer if `number` is exactly one.
Value simplest_value(double number);

/// Whether the number `a` is at most the number `b`, exactly.
bool at_most(const Value& a, const Value& b);

}  // namespace clyoke::job
