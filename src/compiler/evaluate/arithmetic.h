#pragma once

#include <set>
#include <span>

#include "compiler/evaluate/facts.h"
#include "compiler/footprint.h"

namespace clyoke::compiler {

/// A kernel's integer operations on linear forms. A result that is not linear in its operands is
/// a new symbol, with what is known of it added to the facts. A form for a value of some width
/// equals that value only modulo 2^width, until `exact` has made it an integer.
class Arithmetic {
 public:
  /// A value and the facts under which it is the result.
  struct Case {
    LinearForm value;
    const Facts* facts = nullptr;
  };

  /// `divisors` collects the numbers by which a multiple of `position` could not be divided.
  Arithmetic(Facts& facts, const LinearForm& position, std::set<Wide>& divisors)
      : facts_(facts), position_(position), divisors_(divisors) {}

  LinearForm exact(const LinearForm& value, unsigned bits, bool is_signed);

  /// Takes forms modulo 2^bits.
  LinearForm multiply(const LinearForm& a, const LinearForm& b, unsigned bits);
  /// These take exact forms. Division rounds towards 0.
  LinearForm divide(const LinearForm& a, const LinearForm& b, unsigned bits);
  LinearForm remainder(const LinearForm& a, const LinearForm& b, unsigned bits);
  LinearForm shift_right(const LinearForm& a, const LinearForm& by);
  /// These take an exact, unsigned `b`.
  LinearForm shift_left(const LinearForm& a, const LinearForm& b, unsigned bits);
  LinearForm bitwise(Op op, const LinearForm& a, const LinearForm& b, unsigned bits);

  /// A value that is one of the cases', as chosen by something with that `dependence`. The symbols
  /// from `first_local` on mean something only in a case's own facts.
  LinearForm join(std::span<const Case> cases, SymbolId first_local, Dependence dependence);

  /// Any value in `range`.
  LinearForm opaque(const Interval& range, Dependence dependence);
  /// The same value, marked as depending on more.
  LinearForm depending(const LinearForm& value, Dependence dependence);

 private:
  /// `a` as `divisor * whole + rest`, where `rest` has the terms that do not divide.
  struct Split {
    LinearForm whole;
    LinearForm rest;
  };
  Split split(const LinearForm& a, Wide divisor);
  LinearForm floor_quotient(const LinearForm& a, Wide divisor);
  LinearForm modulo(const LinearForm& a, Wide divisor);
  LinearForm mask(const LinearForm& a, const LinearForm& b, unsigned bits);
  Dependence of_both(const LinearForm& a, const LinearForm& b) const {
    return facts_.dependence_of(a) | facts_.dependence_of(b);
  }

  Facts& facts_;
  const LinearForm& position_;
  std::set<Wide>& divisors_;
};

}  // namespace clyoke::compiler
