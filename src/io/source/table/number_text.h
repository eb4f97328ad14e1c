#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "clyoke/scalar.h"

namespace clyoke::io {

/// What a file's unambiguous numbers show about its commas and points. It settles 1,234 and 1.234.
struct NumberStyle {
  struct Use {
    bool as_decimal_mark = false;
    bool between_thousands = false;
  };
  Use comma;
  Use point;

  void learn_from(std::string_view cell);
};

enum class NumberStatus : std::uint8_t { parsed, not_a_number, ambiguous, does_not_fit };

/// Writes the number that is all of `cell` as a `type`. Integer types are exact, also for 1e3
/// or 3.0.
NumberStatus parse_number(std::string_view cell, const NumberStyle& style, Scalar type,
                          std::byte* into);

/// Whether `cell` is a number in any style.
bool is_number(std::string_view cell);

}  // namespace clyoke::io
