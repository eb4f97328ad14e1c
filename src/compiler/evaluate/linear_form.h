#pragma once

#include <cstdint>
#include <vector>

namespace clyoke::compiler {

/// Holds any 64-bit value, signed or not, and sums and products of a few.
using Wide = __int128;

/// Stands for infinity.
inline constexpr Wide unbounded = Wide{1} << 120;

constexpr Wide power_of_two(unsigned exponent) {
  return Wide{1} << exponent;
}

/// These take a positive divisor.
constexpr Wide floor_div(Wide a, Wide b) {
  return a / b - (a % b < 0 ? 1 : 0);
}
constexpr Wide ceil_div(Wide a, Wide b) {
  return -floor_div(-a, b);
}

constexpr Wide magnitude(Wide a) {
  return a < 0 ? -a : a;
}

Wide greatest_common_divisor(Wide a, Wide b);
/// At most `unbounded` in size.
Wide saturated_product(Wide a, Wide b);

/// With both ends.
struct Interval {
  Wide low = 0;
  Wide high = 0;

  /// The values of an integer type.
  static Interval of_type(unsigned bits, bool is_signed);

  bool is_point() const { return low == high && magnitude(low) < unbounded; }
  bool contains(const Interval& other) const { return low <= other.low && other.high <= high; }
  bool operator==(const Interval&) const = default;
};

/// An integer about which `Facts` know something.
using SymbolId = std::uint32_t;

/// A constant plus multiples of symbols. Its arithmetic wraps at 128 bits.
struct LinearForm {
  struct Term {
    SymbolId symbol = 0;
    Wide factor = 0;
    bool operator==(const Term&) const = default;
  };

  LinearForm(Wide value = 0) : constant(value) {}
  static LinearForm of(SymbolId symbol);

  Wide factor_of(SymbolId symbol) const;
  /// The form with the smallest numbers that is equal modulo 2^bits.
  LinearForm wrapped(unsigned bits) const;

  friend LinearForm operator+(const LinearForm& a, const LinearForm& b);
  friend LinearForm operator*(LinearForm form, Wide factor);
  friend LinearForm operator-(const LinearForm& a, const LinearForm& b) { return a + b * -1; }
  bool operator==(const LinearForm&) const = default;

  Wide constant = 0;
  /// By symbol, and none with the factor 0.
  std::vector<Term> terms;
};

}  // namespace clyoke::compiler
