#include "job/evaluator.h"

#include <cmath>
#include <compare>
#include <functional>

#include "job/messages.h"

namespace clyoke::job {
namespace {

bool is_small(double number) {
  return std::abs(number) < exact_integer_limit;
}

[[noreturn]] void refuse_overflow() {
  throw ExpressionError(
      "an integer overflows; write a float such as 2.0 if the result may be rounded");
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

struct RealPower {
  double operator()(double a, double b) const { return std::pow(a, b); }
};

double real_rest(double a, double b) {
  if (std::isfinite(a) && !is_small(a) && b != 0)
    throw ExpressionError("the remainder of a float is not exact beyond 2^53");
  return floored_rest(std::fmod(a, b), b);
}

/// Nothing if the result is no integer. `ceil` and `floor` are those of a / b.
std::optional<Wide> integer_arithmetic(Op op, Wide a, Wide b) {
  if (op == Op::add) return a + b;
  if (op == Op::subtract) return a - b;
  if (op == Op::multiply) {
    if (__builtin_mul_overflow(a, b, &a)) refuse_overflow();
    return a;
  }
  if (op == Op::power && b >= 0) return integer_power(a, b);
  if (op == Op::mod && b != 0) return floored_rest(a % b, b);
  if (op == Op::divide && b != 0 && a % b == 0) return a / b;
  if (b == 0 || (op != Op::ceil && op != Op::floor)) return std::nullopt;
  const Wide rest = floored_rest(a % b, b);
  return (a - rest) / b + (op == Op::ceil && rest != 0 ? 1 : 0);
}

}  // namespace

inline Evaluator::Number Evaluator::integer(Wide whole) {
  const auto small = static_cast<std::int64_t>(whole);
  if (small == whole) return {Number::Kind::integer, static_cast<double>(small), whole};
  // With this bound, no sum, difference or quotient of two integers can wrap.
  if (std::abs(static_cast<double>(whole)) >= 0x1p126) refuse_overflow();
  return {Number::Kind::integer, static_cast<double>(whole), whole};
}

std::optional<Wide> Evaluator::integer_at(std::size_t index) const {
  const auto& [kind, real, whole] = terms_[index].number;
  if (terms_[index].type == NumberType::real) return std::nullopt;
  if (kind == Number::Kind::integer) return whole;
  if (is_small(real) && real == std::floor(real)) return static_cast<std::int64_t>(real);
  return std::nullopt;
}

inline void Evaluator::round_to(Precision precision, Number& number) {
  float narrow = 0;
  if (precision == Precision::f32) {
    narrow = static_cast<float>(number.real);
  } else if (precision == Precision::f16) {
    narrow = static_cast<Half>(number.real);
  } else {
    return;
  }
  // What lies outside the type's range keeps its size, so that it still compares rightly.
  number.kind = Number::Kind::real;
  if (narrow == 0 || std::isinf(narrow)) [[unlikely]]
    return;
  number.real = narrow;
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
      settle_operation(term, nodes, is_condition);
      term.step =
          term.precision == Precision::f32 ? step_for<true>(node.op) : step_for<false>(node.op);
    }
  }
  if (is_condition && terms_.back().may_be_word)
    throw ExpressionError("text is neither a number nor true or false");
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

void Evaluator::settle_operation(Term& term, const std::vector<Node>& nodes, bool is_condition) {
  if (term.op == Op::missing) return;
  Term& left = terms_[term.left];
  Term& right = terms_[term.right];
  const auto check_is_number = [&](std::size_t index) {
    if (!terms_[index].may_be_word) return;
    throw ExpressionError(fmt::format(
        "{} is a word, which can only be compared with another in quotes", nodes[index].text));
  };
  if (term.op == Op::choose) {
    check_is_number(term.condition);
    term.may_be_word = left.may_be_word || right.may_be_word;
  } else if (term.op > (is_condition ? Op::at_least : Op::unequal) ||
             left.may_be_word != right.may_be_word) {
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
  const bool divides = term.op == Op::sqrt || term.op >= Op::divide;
  term.type =
      std::max({left.type, right.type, divides ? NumberType::quotient : NumberType::integer});
}

inline const Evaluator::Number& Evaluator::at(std::size_t index) {
  Term& term = terms_[index];
  if (term.step != nullptr) term.step(*this, term);
  return term.number;
}

bool Evaluator::is_true(std::size_t index) {
  const Term& term = terms_[index];
  if (term.is_missing) return false;
  if (term.op == Op::missing) return terms_[term.left].is_missing || std::isnan(at(term.left).real);
  if (term.op == Op::both) return is_true(term.left) && is_true(term.right);
  if (term.op == Op::either) return is_true(term.left) || is_true(term.right);
  if (term.op == Op::logical_not) return !is_true(term.left);
  if (term.op < Op::equal || term.op > Op::at_least) return std::abs(at(index).real) > 0;
  const Number& a = at(term.left);
  const Number& b = at(term.right);
  const auto word = [this](const Number& it) -> auto& {
    return words_[static_cast<std::size_t>(it.whole)];
  };
  const bool are_words = a.kind == Number::Kind::word && b.kind == a.kind;
  const std::partial_ordering order = are_words ? word(a) <=> word(b) : compare(a, b);
  if (term.op <= Op::unequal) return std::is_eq(order) == (term.op == Op::equal);
  if (term.op <= Op::at_most) return term.op == Op::less ? std::is_lt(order) : std::is_lteq(order);
  return term.op == Op::greater ? std::is_gt(order) : std::is_gteq(order);
}

void Evaluator::load(std::size_t node, const Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) return load_word(node, *word);
  if (const auto* real = std::get_if<double>(&value)) return terms_[node].number.set(*real);
  const auto* large = std::get_if<std::uint64_t>(&value);
  terms_[node].number =
      integer(large != nullptr ? Wide{*large} : Wide{std::get<std::int64_t>(value)});
}

void Evaluator::load_word(std::size_t node, std::string_view word) {
  Term& term = terms_[node];
  if (!term.own_word) {
    term.own_word = words_.size();
    words_.emplace_back();
  }
  words_[*term.own_word] = word;
  term.number = {Number::Kind::word, 0x1p126, *term.own_word};
}

void Evaluator::load_missing(std::size_t node) {
  has_missing_ = terms_[node].is_missing = true;
  terms_[node].number.set(NAN);
}

void Evaluator::forget_missing() {
  for (Term& term : terms_) term.is_missing = false;
  has_missing_ = false;
}

void Evaluator::mark_missing_terms() {
  for (Term& term : terms_) {
    if (term.op <= Op::name || term.op == Op::missing) continue;
    if (term.op == Op::choose) {
      term.is_missing = terms_[is_true(term.condition) ? term.left : term.right].is_missing;
      continue;
    }
    const auto decides = [&](std::size_t side) {
      return (term.op == Op::both || term.op == Op::either) && !terms_[side].is_missing &&
             is_true(side) == (term.op == Op::either);
    };
    term.is_missing = (terms_[term.left].is_missing || terms_[term.right].is_missing) &&
                      !decides(term.left) && !decides(term.right);
  }
}

bool Evaluator::compute_exactly(Term& term, const Term& from) {
  const auto a = integer_at(from.left);
  const auto b = integer_at(from.right);
  const auto whole = a && b ? integer_arithmetic(term.op, *a, *b) : std::nullopt;
  if (whole) term.number = integer(*whole);
  return whole.has_value();
}

void Evaluator::pick(Term& term) {
  if (term.op == Op::choose) {
    term.number = at(is_true(term.condition) ? term.left : term.right);
    return;
  }
  const Number& a = at(term.left);
  const Number& b = term.right == term.left ? a : at(term.right);
  const auto order = term.op == Op::min ? compare(b, a) : compare(a, b);
  term.number = std::is_lt(order) || std::isnan(b.real) ? b : a;
}

inline void Evaluator::compute_unary(Term& term) {
  const Number& a = at(term.left);
  if (term.op == Op::sqrt) {
    term.number.set(std::sqrt(a.real));
  } else if (term.op == Op::negate || term.op == Op::abs) {
    term.number.set(term.op == Op::abs ? std::abs(a.real) : -a.real);
    if (a.kind == Number::Kind::integer && !is_small(a.real)) {
      term.number = integer(term.number.real == a.real ? a.whole : -a.whole);
    }
  } else if (a.kind == Number::Kind::integer) {
    term.number = a;
  } else {
    term.number.set(term.op == Op::ceil ? std::ceil(a.real) : std::floor(a.real));
    const Term& inner = terms_[term.left];
    if (inner.op == Op::divide && !is_small(terms_[inner.left].number.real)) {
      compute_exactly(term, inner);
    }
  }
}

template <class Operation, bool IsFloat>
void Evaluator::compute_binary(Evaluator& self, Term& term) {
  const double a = self.at(term.left).real;
  const double b = self.at(term.right).real;
  const double real = Operation()(a, b);
  term.number.set(real);
  // Small integers are exact in double too.
  if (!IsFloat && term.type != NumberType::real &&
      !(is_small(a) && is_small(b) && is_small(real))) {
    self.compute_exactly(term, term);
  }
  round_to(IsFloat ? Precision::f32 : term.precision, term.number);
}

void Evaluator::compute_other(Evaluator& self, Term& term) {
  if (term.op == Op::mod) {
    const double a = self.at(term.left).real;
    const double b = self.at(term.right).real;
    if (!self.compute_exactly(term, term)) term.number.set(real_rest(a, b));
  } else if (term.op >= Op::negate) {
    self.compute_unary(term);
  } else if (term.op >= Op::choose) {
    self.pick(term);
  } else {
    term.number.set(self.is_true(&term - self.terms_.data()) ? 1 : 0);
  }
  round_to(term.precision, term.number);
}

template <bool IsFloat>
Evaluator::Step Evaluator::step_for(Op op) {
  if (op == Op::add) return compute_binary<std::plus<>, IsFloat>;
  if (op == Op::subtract) return compute_binary<std::minus<>, IsFloat>;
  if (op == Op::multiply) return compute_binary<std::multiplies<>, IsFloat>;
  if (op == Op::divide) return compute_binary<std::divides<>, IsFloat>;
  return op == Op::power ? compute_binary<RealPower, IsFloat> : compute_other;
}

ExactNumber Evaluator::number() {
  if (terms_.back().is_missing) return {NAN};
  const auto& [kind, real, whole] = at(terms_.size() - 1);
  if (kind != Number::Kind::integer || is_small(real)) return {real};
  return {real, static_cast<double>(whole - static_cast<Wide>(real))};
}

Value Evaluator::result() {
  const Number& number = at(terms_.size() - 1);
  if (number.kind == Number::Kind::word) return words_[static_cast<std::size_t>(number.whole)];
  if (!std::isfinite(number.real) && has_finite_operands_) {
    throw ExpressionError(std::isnan(number.real)
                              ? "the result is not a number (NaN)"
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
  throw ExpressionError(fmt::format("unknown name '{}'{}", name, suggestion(name, scope.names())));
}

}  // namespace clyoke::job
