#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/scalar.h"
#include "data/number_style.h"

namespace clyoke::io {

/// Adds what `cell` shows to `style`.
void learn_style(std::string_view cell, NumberStyle& style);

/// A quick test that all numbers such as 1.234 pass, and few others.
inline bool has_three_decimals(std::string_view cell) {
  return cell.size() >= 5 && cell[cell.size() - 4] == '.';
}

enum class NumberStatus : std::uint8_t { parsed, not_a_number, ambiguous, does_not_fit };

/// Writes the number that is all of `cell` as a `type`. Integer types are exact, also for 1e3
/// or 3.0.
NumberStatus parse_number(std::string_view cell, const NumberStyle& style, Scalar type,
                          std::byte* into);

/// For the words that programs write for a bool.
std::optional<bool> truth_of(std::string_view cell);

/// Whether `cell` is a number in any style.
bool is_number(std::string_view cell);

/// Whether `cell` is empty, or how a common program writes a missing value. Case matters, since Na
/// is a name.
bool is_missing(std::string_view cell);

}  // namespace clyoke::io
