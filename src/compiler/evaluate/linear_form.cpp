#include "compiler/evaluate/linear_form.h"

#include <algorithm>
#include <utility>

namespace clyoke::compiler {
namespace {

using Bits = unsigned __int128;

Wide wrapping_sum(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<Bits>(a) + static_cast<Bits>(b));
}

Wide wrapping_product(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<Bits>(a) * static_cast<Bits>(b));
}

Wide sign_extended(Wide value, unsigned bits) {
  return static_cast<Wide>(static_cast<Bits>(value) << (128 - bits)) >> (128 - bits);
}

void drop_zeros(LinearForm& form) {
  std::erase_if(form.terms, [](const LinearForm::Term& term) { return term.factor == 0; });
}

}  // namespace

Wide greatest_common_divisor(Wide a, Wide b) {
  while (b != 0) a = std::exchange(b, a % b);
  return magnitude(a);
}

Wide saturated_product(Wide a, Wide b) {
  constexpr Wide small = power_of_two(60);
  if ((magnitude(a) < small && magnitude(b) < small) || a == 0 ||
      magnitude(b) <= unbounded / magnitude(a)) {
    return a * b;
  }
  return (a < 0) == (b < 0) ? unbounded : -unbounded;
}

Interval Interval::of_type(unsigned bits, bool is_signed) {
  const Wide low = is_signed ? -power_of_two(bits - 1) : 0;
  return {low, low + power_of_two(bits) - 1};
}

LinearForm LinearForm::of(SymbolId symbol) {
  LinearForm form;
  form.terms.push_back({symbol, 1});
  return form;
}

Wide LinearForm::factor_of(SymbolId symbol) const {
  for (const Term& term : terms) {
    if (term.symbol == symbol) return term.factor;
  }
  return 0;
}

LinearForm LinearForm::wrapped(unsigned bits) const {
  LinearForm form = *this;
  form.constant = sign_extended(constant, bits);
  for (Term& term : form.terms) term.factor = sign_extended(term.factor, bits);
  drop_zeros(form);
  return form;
}

LinearForm operator+(const LinearForm& a, const LinearForm& b) {
  LinearForm sum(wrapping_sum(a.constant, b.constant));
  sum.terms.reserve(a.terms.size() + b.terms.size());
  auto next = b.terms.begin();
  for (LinearForm::Term term : a.terms) {
    while (next != b.terms.end() && next->symbol < term.symbol) sum.terms.push_back(*next++);
    if (next != b.terms.end() && next->symbol == term.symbol) {
      term.factor = wrapping_sum(term.factor, (next++)->factor);
    }
    if (term.factor != 0) sum.terms.push_back(term);
  }
  sum.terms.insert(sum.terms.end(), next, b.terms.end());
  return sum;
}

LinearForm operator*(LinearForm form, Wide factor) {
  form.constant = wrapping_product(form.constant, factor);
  for (LinearForm::Term& term : form.terms) term.factor = wrapping_product(term.factor, factor);
  drop_zeros(form);
  return form;
}

}  // namespace clyoke::compiler
