#include "compiler/evaluate/arithmetic.h"

#include <algorithm>
#include <vector>

namespace clyoke::compiler {
namespace {

bool is_power_of_two(Wide value) {
  return value > 0 && (value & (value - 1)) == 0;
}

/// The least power of two above `value`.
Wide power_above(Wide value) {
  Wide power = 1;
  while (power <= value) power *= 2;
  return power;
}

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// The hull of what `operation` gives at the corners.
template <class Operation>
Interval at_corners(const Interval& a, const Interval& b, Operation operation) {
  const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                        operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

}  // namespace

LinearForm Arithmetic::opaque(const Interval& range, Dependence dependence) {
  if (range.is_point() && dependence == 0) return range.low;
  return facts_.add_symbol({range, dependence});
}

LinearForm Arithmetic::depending(const LinearForm& value, Dependence dependence) {
  return value + opaque({}, dependence);
}

LinearForm Arithmetic::exact(const LinearForm& value, unsigned bits, bool is_signed) {
  const Interval type = Interval::of_type(bits, is_signed);
  if (facts_.is_within(value, type)) return value;
  const Wide period = power_of_two(bits);
  const Interval range = facts_.range(value);
  const Dependence dependence = facts_.dependence_of(value);
  if (range.high - range.low >= period - 1 || magnitude(range.low) >= unbounded) {
    return opaque(type, dependence);
  }
  // Counting the wraps keeps the relation, for a later test such as `(uint)(i - 1) < n`.
  const Interval wraps{floor_div(range.low - type.low, period),
                       floor_div(range.high - type.low, period)};
  LinearForm result = value - opaque(wraps, dependence) * period;
  facts_.assume_within(result, type);
  return result;
}

LinearForm Arithmetic::multiply(const LinearForm& a, const LinearForm& b, unsigned bits) {
  if (b.terms.empty()) return a * b.constant;
  if (a.terms.empty()) return b * a.constant;
  const Interval left = facts_.range(a);
  const Interval right = facts_.range(b);
  if (right.is_point()) return depending(a * right.low, facts_.dependence_of(b));
  if (left.is_point()) return depending(b * left.low, facts_.dependence_of(a));
  const Interval product = at_corners(left, right, saturated_product);
  const bool may_wrap = std::max(-product.low, product.high) >= power_of_two(bits);
  return opaque(may_wrap ? Interval::of_type(bits, false) : product, of_both(a, b));
}

Arithmetic::Split Arithmetic::split(const LinearForm& a, Wide divisor) {
  Split parts{floor_div(a.constant, divisor), 0};
  parts.rest.constant = a.constant - divisor * parts.whole.constant;
  for (const auto& [symbol, factor] : a.terms) {
    if (factor % divisor == 0) {
      parts.whole.terms.push_back({symbol, factor / divisor});
      continue;
    }
    parts.rest.terms.push_back({symbol, factor});
    if (position_.factor_of(symbol) != 0) {
      divisors_.insert(divisor / greatest_common_divisor(factor, divisor));
    }
  }
  return parts;
}

LinearForm Arithmetic::floor_quotient(const LinearForm& a, Wide divisor) {
  const auto [whole, rest] = split(a, divisor);
  const Interval range = facts_.range(rest);
  if (range.low <= -unbounded || range.high >= unbounded) {
    return opaque({-power_of_two(64), power_of_two(64)}, facts_.dependence_of(a));
  }
  const LinearForm more = opaque({floor_div(range.low, divisor), floor_div(range.high, divisor)},
                                 facts_.dependence_of(rest));
  facts_.assume_within(rest - more * divisor, {0, divisor - 1});
  return whole + more;
}

LinearForm Arithmetic::modulo(const LinearForm& a, Wide divisor) {
  const LinearForm rest = split(a, divisor).rest;
  const Dependence dependence = facts_.dependence_of(rest);
  const Interval range = facts_.range(rest);
  const Wide quotient = floor_div(range.low, divisor);
  if (magnitude(range.low) < unbounded && quotient == floor_div(range.high, divisor)) {
    return depending(rest - quotient * divisor, dependence);
  }
  return facts_.add_symbol({{0, divisor - 1}, dependence, Symbol::Extent::closed});
}

LinearForm Arithmetic::divide(const LinearForm& a, const LinearForm& b, unsigned bits) {
  const Interval left = facts_.range(a);
  const Interval right = facts_.range(b);
  // Division by 0 gives any value.
  if (right.low <= 0) return opaque(Interval::of_type(bits, false), of_both(a, b));
  if (right.is_point() && left.low >= 0) {
    return depending(floor_quotient(a, right.low), facts_.dependence_of(b));
  }
  return opaque(at_corners(left, right, [](Wide x, Wide y) { return x / y; }), of_both(a, b));
}

LinearForm Arithmetic::remainder(const LinearForm& a, const LinearForm& b, unsigned bits) {
  const Interval left = facts_.range(a);
  const Interval right = facts_.range(b);
  if (right.low <= 0) return opaque(Interval::of_type(bits, false), of_both(a, b));
  if (right.is_point() && left.low >= 0) {
    return depending(modulo(a, right.low), facts_.dependence_of(b));
  }
  const Wide most = right.high - 1;
  LinearForm result = opaque(
      {std::clamp<Wide>(left.low, -most, 0), std::clamp<Wide>(left.high, 0, most)}, of_both(a, b));
  facts_.assume(b - 1 - result);
  return result;
}

LinearForm Arithmetic::shift_right(const LinearForm& a, const LinearForm& by) {
  const auto divisor = [](Wide places) {
    return power_of_two(static_cast<unsigned>(std::clamp<Wide>(places, 0, 64)));
  };
  const Interval places = facts_.range(by);
  if (places.is_point()) {
    return depending(floor_quotient(a, divisor(places.low)), facts_.dependence_of(by));
  }
  const auto shifted = [&](Wide x, Wide y) { return floor_div(x, divisor(y)); };
  return opaque(at_corners(facts_.range(a), places, shifted), of_both(a, by));
}

LinearForm Arithmetic::shift_left(const LinearForm& a, const LinearForm& b, unsigned bits) {
  const auto factor = [](Wide places) {
    return power_of_two(static_cast<unsigned>(std::clamp<Wide>(places, 0, 64)));
  };
  const Interval places = facts_.range(b);
  return multiply(a, opaque({factor(places.low), factor(places.high)}, facts_.dependence_of(b)),
                  bits);
}

LinearForm Arithmetic::mask(const LinearForm& a, const LinearForm& b, unsigned bits) {
  const Interval right = facts_.range(b);
  const Dependence of_mask = facts_.dependence_of(b);
  if (right.is_point() && is_power_of_two(right.low + 1)) {
    return depending(modulo(a, right.low + 1), of_mask);
  }
  if (const Wide step = power_of_two(bits) - right.low; right.is_point() && is_power_of_two(step)) {
    return depending(floor_quotient(exact(a, bits, false), step) * step, of_mask);
  }
  const Wide most = std::min(facts_.highest(exact(a, bits, false)), right.high);
  return opaque({0, std::max<Wide>(most, 0)}, of_both(a, b));
}

LinearForm Arithmetic::bitwise(Op op, const LinearForm& a, const LinearForm& b, unsigned bits) {
  if (op == Op::bit_and) return mask(a, b, bits);
  const Interval right = facts_.range(b);
  if (op == Op::bit_xor && right.is_point() && right.low == power_of_two(bits) - 1) {
    return depending(-1 - a, facts_.dependence_of(b));
  }
  // Only the bits that `b` may have can change.
  const Wide step = power_above(std::min(right.high, power_of_two(bits) - 1));
  const LinearForm left = exact(a, bits, false);
  const LinearForm low_bits = split(left, step).rest;
  if (low_bits == LinearForm()) return left + b;
  const LinearForm high_bits = floor_quotient(left, step) * step;
  return high_bits + opaque({0, step - 1}, of_both(low_bits, b));
}

LinearForm Arithmetic::join(std::span<const Case> cases, SymbolId first_local,
                            Dependence dependence) {
  // The result is bounded against each of these, and is the closest of them plus a new symbol.
  std::vector<LinearForm> bases;
  const auto add_base = [&](const LinearForm& base) {
    if (std::ranges::count(bases, base) == 0) bases.push_back(base);
  };
  constexpr std::size_t most_bases = 4;
  for (const Case& each : cases.first(std::min(cases.size(), most_bases))) {
    LinearForm base = each.value;
    base.constant = 0;
    std::erase_if(base.terms, [&](const auto& term) { return term.symbol >= first_local; });
    add_base(base);
    std::erase_if(base.terms,
                  [&](const auto& term) { return position_.factor_of(term.symbol) == 0; });
    add_base(base);
  }
  add_base(0);

  std::vector<Interval> distances;
  std::size_t closest = 0;
  for (const LinearForm& base : bases) {
    Interval distance{unbounded, -unbounded};
    for (const Case& each : cases) distance = hull(distance, each.facts->range(each.value - base));
    distances.push_back(distance);
    if (distance.high - distance.low < distances[closest].high - distances[closest].low) {
      closest = distances.size() - 1;
    }
  }
  for (const Case& each : cases) dependence |= facts_.dependence_of(each.value - bases[closest]);
  LinearForm result = bases[closest] + opaque(distances[closest], dependence);
  for (std::size_t i = 0; i < bases.size(); ++i)
    facts_.assume_within(result - bases[i], distances[i]);
  return result;
}

}  // namespace clyoke::compiler
