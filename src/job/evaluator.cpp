#include "job/evaluator.h"

#include <cmath>
#include <compare>
#include <limits>

#include "job/messages.h"

namespace clyoke::job {
namespace {

[[noreturn]] void refuse_overflow() {
  throw Mistake("an integer overflows; write a float such as 2.0 if the result may be rounded");
}

/// A remainder with the dividend's sign, moved to the divisor's.
template <class Number>
Number floored_rest(Number rest, Number divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

Wide integer_power(Wide base, Wide exponent) {
  Wide result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) refuse_overflow();
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) refuse_overflow();
  }
  return result;
}

inline double real_arithmetic(Op op, double a, double b) {
  if (op == Op::add) return a + b;
  if (op == Op::subtract) return a - b;
  if (op == Op::multiply) return a * b;
  if (op == Op::divide) return a / b;
  if (op == Op::sqrt) return std::sqrt(a);
  if (op == Op::power) return std::pow(a, b);
  if (std::isfinite(a) && std::abs(a) >= exact_integer_limit) {
    throw Mistake("the remainder of a float is not exact beyond 2^53");
  }
  return floored_rest(std::fmod(a, b), b);
}

}  // namespace

inline Evaluator::Number Evaluator::integer(Wide whole) {
  const auto small = static_cast<std::int64_t>(whole);
  if (small == whole) return {Number::Kind::integer, static_cast<double>(small), whole};
  // With this bound, no sum, difference or quotient of two integers can wrap.
  if (std::abs(static_cast<double>(whole)) >= 0x1p126) refuse_overflow();
  return {Number::Kind::integer, static_cast<double>(whole), whole};
}

inline Evaluator::Number Evaluator::whole_if_exact(double real) {
  const auto whole = static_cast<std::int64_t>(std::abs(real) < exact_integer_limit ? real : 0);
  return {static_cast<double>(whole) == real ? Number::Kind::integer : Number::Kind::real, real,
          whole};
}

inline void Evaluator::round_to(Precision precision, Number& number) {
  if (precision != Precision::f16 && precision != Precision::f32) return;
  const double narrow = precision == Precision::f32
                            ? static_cast<float>(number.real)
                            : static_cast<float>(static_cast<Half>(number.real));
  // What lies outside the type's range keeps its size, so that it still compares rightly.
  if (narrow != 0 && !std::isinf(narrow)) number.real = narrow;
  number.kind = Number::Kind::real;
}

inline std::partial_ordering Evaluator::compare(const Number& a, const Number& b) {
  // Rounding keeps the order, so only a tie needs the exact values.
  if (a.real != b.real || (a.kind == Number::Kind::real && b.kind == a.kind))
    return a.real <=> b.real;
  const auto exact = [](const Number& number) {
    return number.kind == Number::Kind::real ? static_cast<Wide>(number.real) : number.whole;
  };
  return exact(a) <=> exact(b);
}

Evaluator::Number Evaluator::integer_arithmetic(Op op, const Number& a, const Number& b) {
  if (op == Op::add) return integer(a.whole + b.whole);
  if (op == Op::subtract) return integer(a.whole - b.whole);
  if (op == Op::multiply) {
    Wide product = 0;
    if (__builtin_mul_overflow(a.whole, b.whole, &product)) refuse_overflow();
    return integer(product);
  }
  if (op == Op::power && b.whole >= 0) return integer(integer_power(a.whole, b.whole));
  if (op == Op::mod) {
    if (b.whole == 0) return {.real = std::numeric_limits<double>::quiet_NaN()};
    return integer(floored_rest(a.whole % b.whole, b.whole));
  }
  const bool is_large = std::abs(a.real) >= exact_integer_limit;
  if (op == Op::divide && is_large && b.whole != 0 && a.whole % b.whole == 0) {
    return integer(a.whole / b.whole);
  }
  const double real = real_arithmetic(op, a.real, b.real);
  return is_large ? Number{.real = real} : whole_if_exact(real);
}

Evaluator::Evaluator(const std::vector<Node>& nodes, const Scope& scope, bool is_condition) {
  terms_.reserve(nodes.size());
  for (const Node& node : nodes) {
    Term& term = terms_.emplace_back(Term{node.op, node.left, node.right, node.condition});
    if (node.op == Op::literal) {
      settle_leaf(term, node.value);
    } else if (node.op == Op::name) {
      const auto& name = std::get<std::string>(node.value);
      settle_leaf(term, look_up(name, scope));
      if (const auto type = scope.buffer_type(name); type && is_condition) {
        term.precision = type == Scalar::f32 ? Precision::f32 : Precision::full;
        if (type == Scalar::f16) term.precision = Precision::f16;
      }
    } else {
      settle_operation(term, nodes);
    }
  }
  if (is_condition && terms_.back().may_be_word) throw Mistake("a word is neither true nor false");
}

void Evaluator::settle_leaf(Term& term, const Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) {
    if (!contains(words_, *word)) words_.push_back(*word);
    // No integer is this large, so a word equals no number.
    term.number = {Number::Kind::word, 0x1p126, std::ranges::find(words_, *word) - words_.begin()};
    term.may_be_word = true;
  } else if (const auto* real = std::get_if<double>(&value)) {
    term.number.real = *real;
    term.type = NumberType::real;
    has_finite_operands_ = has_finite_operands_ && std::isfinite(*real);
  } else {
    const auto* large = std::get_if<std::uint64_t>(&value);
    term.number = integer(large != nullptr ? Wide{*large} : Wide{std::get<std::int64_t>(value)});
  }
}

void Evaluator::settle_operation(Term& term, const std::vector<Node>& nodes) {
  Term& left = terms_[term.left];
  Term& right = terms_[term.right];
  const auto check_is_number = [&](std::size_t index) {
    if (!terms_[index].may_be_word) return;
    throw Mistake(fmt::format("{} is a word, which can only be compared with another in quotes",
                              nodes[index].text));
  };
  if (term.op == Op::choose) {
    check_is_number(term.condition);
    term.may_be_word = left.may_be_word || right.may_be_word;
  } else if (term.op > Op::unequal || left.may_be_word != right.may_be_word) {
    check_is_number(term.left);
    check_is_number(term.right);
  }
  if (term.op >= Op::both && term.op <= Op::logical_not) return;
  const Precision precision = std::max(left.precision, right.precision);
  for (Term* operand : {&left, &right}) {
    if (operand->precision != Precision::constant || operand->may_be_word) continue;
    operand->precision = precision;
    if (operand->op <= Op::name) round_to(precision, operand->number);
  }
  if (term.op < Op::choose) return;
  term.precision = precision;
  if (term.op == Op::ceil || term.op == Op::floor) return;
  term.type = std::max(
      {left.type, right.type, term.op >= Op::divide ? NumberType::quotient : NumberType::integer});
}

inline const Evaluator::Number& Evaluator::at(std::size_t index) {
  Term& term = terms_[index];
  if (term.op > Op::name) compute(term);
  return term.number;
}

bool Evaluator::is_true(std::size_t index) {
  const Term& term = terms_[index];
  const auto order = [&] { return compare(at(term.left), at(term.right)); };
  switch (term.op) {
    case Op::equal:
      return std::is_eq(order());
    case Op::unequal:
      return std::is_neq(order());
    case Op::less:
      return std::is_lt(order());
    case Op::at_most:
      return std::is_lteq(order());
    case Op::greater:
      return std::is_gt(order());
    case Op::at_least:
      return std::is_gteq(order());
    case Op::both:
      return is_true(term.left) && is_true(term.right);
    case Op::either:
      return is_true(term.left) || is_true(term.right);
    case Op::logical_not:
      return !is_true(term.left);
    default:
      return std::abs(at(index).real) > 0;
  }
}

/// The `ceil` or `floor` of `a`, which is exact for a quotient of integers too.
Evaluator::Number Evaluator::rounded(const Term& term, const Number& a) {
  if (a.kind == Number::Kind::integer) return a;
  if (const Term& inner = terms_[term.left]; inner.op == Op::divide) {
    const Number& top = terms_[inner.left].number;
    const Number& bottom = terms_[inner.right].number;
    if (std::abs(top.real) >= exact_integer_limit && top.kind == Number::Kind::integer &&
        bottom.kind == top.kind && bottom.whole != 0) {
      const Wide rest = floored_rest(top.whole % bottom.whole, bottom.whole);
      return integer((top.whole - rest) / bottom.whole +
                     (term.op == Op::ceil && rest != 0 ? 1 : 0));
    }
  }
  return whole_if_exact(term.op == Op::ceil ? std::ceil(a.real) : std::floor(a.real));
}

void Evaluator::compute(Term& term) {
  if (term.op < Op::choose) {
    term.number = integer(is_true(&term - terms_.data()) ? 1 : 0);
  } else if (term.op == Op::choose) {
    term.number = at(is_true(term.condition) ? term.left : term.right);
  } else {
    const Number& a = at(term.left);
    const Number& b = term.right == term.left ? a : at(term.right);
    if (term.op >= Op::add) {
      if (term.type == NumberType::real || a.kind == Number::Kind::real ||
          b.kind == Number::Kind::real) {
        term.number = {.real = real_arithmetic(term.op, a.real, b.real)};
      } else {
        term.number = integer_arithmetic(term.op, a, b);
      }
    } else if (term.op >= Op::ceil) {
      term.number = rounded(term, a);
    } else if (term.op >= Op::negate) {
      const bool flips = term.op == Op::negate || std::signbit(a.real);
      term.number = flips ? Number{a.kind, -a.real, -a.whole} : a;
    } else {
      const auto order = term.op == Op::min ? compare(b, a) : compare(a, b);
      term.number = std::is_lt(order) || std::isnan(b.real) ? b : a;
    }
  }
  round_to(term.precision, term.number);
}

Value Evaluator::result() {
  const Number& number = at(terms_.size() - 1);
  if (number.kind == Number::Kind::word) return words_[static_cast<std::size_t>(number.whole)];
  if (!std::isfinite(number.real) && has_finite_operands_) {
    throw Mistake(std::isnan(number.real) ? "the result is not a number (NaN)"
                                          : "the result is infinite, as after a division by zero");
  }
  if (type() == NumberType::real) return number.real;
  if (number.kind == Number::Kind::real) return simplest_value(number.real);
  if (const auto small = static_cast<std::int64_t>(number.whole); small == number.whole)
    return small;
  if (const auto large = static_cast<std::uint64_t>(number.whole); large == number.whole)
    return large;
  refuse_overflow();
}

const Value& look_up(const std::string& name, const Scope& scope) {
  if (const Value* value = scope.find(name)) return *value;
  throw Mistake(fmt::format("unknown name '{}'{}", name, suggestion(name, scope.names())));
}

}  // namespace clyoke::job
