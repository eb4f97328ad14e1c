#include "job/block_evaluator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

namespace clyoke::job {
namespace {

/// What lies outside the range of floats keeps its size.
double rounded_to_float(double value) {
  const double narrow = static_cast<float>(value);
  const double unless_zero = narrow == 0 ? value : narrow;
  return std::abs(narrow) == std::numeric_limits<double>::infinity() ? value : unless_zero;
}

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2"), gnu::flatten]] auto call_with_avx2(Work work) {
  return work();
}
#endif

template <class Work>
auto in_widest_vectors(Work work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return call_with_avx2(work);
#endif
  return work();
}

/// It has no early exit, so that it runs in vectors.
template <class Test>
bool any_value(std::span<const double> values, Test test) {
  std::int64_t hits = 0;
  for (const double value : values) hits += test(value) ? 1 : 0;
  return hits > 0;
}

/// AVX2 cannot convert 64-bit integers. Each half goes into the digits of a double, and their sum
/// rounds once, as a conversion would.
template <class Cell>
double cell_as_double(Cell cell) {
  if constexpr (std::is_integral_v<Cell> && sizeof(Cell) == sizeof(double)) {
    constexpr std::uint64_t bias = std::is_signed_v<Cell> ? std::uint64_t{1} << 63 : 0;
    const std::uint64_t bits = static_cast<std::uint64_t>(cell) ^ bias;
    const auto high = std::bit_cast<double>(std::bit_cast<std::uint64_t>(0x1p84) | bits >> 32);
    const auto low =
        std::bit_cast<double>(std::bit_cast<std::uint64_t>(0x1p52) | (bits & UINT32_MAX));
    return high - (0x1p84 + 0x1p52 + static_cast<double>(bias)) + low;
  } else {
    return static_cast<double>(cell);
  }
}

template <class Cell>
void load_cells(double* values, const std::byte* cells, std::size_t stride, std::size_t count) {
  const auto load_all = [=](auto step) {
    for (std::size_t i = 0; i < count; ++i) {
      Cell cell{};
      std::memcpy(&cell, cells + i * step, sizeof cell);
      values[i] = cell_as_double(cell);
    }
  };
  if (stride == sizeof(Cell)) return load_all(std::integral_constant<std::size_t, sizeof(Cell)>());
  load_all(stride);
}

}  // namespace

std::optional<BlockEvaluator> BlockEvaluator::of(const Evaluator& evaluator) {
  BlockEvaluator blocks;
  for (const Evaluator::Term& term : evaluator.terms_) {
    if (term.may_be_word || term.op == Op::mod || term.op == Op::missing ||
        term.precision == Evaluator::Precision::f16) {
      return std::nullopt;
    }
    const bool may_be_integer = term.type != NumberType::real || term.op == Op::choose ||
                                term.op == Op::min || term.op == Op::max;
    const bool is_small_constant =
        term.op <= Op::name && std::abs(term.number.real) < exact_integer_limit;
    blocks.terms_.push_back({term.op, term.left, term.right, term.condition, may_be_integer,
                             term.precision == Evaluator::Precision::f32, is_small_constant,
                             std::vector<double>(most_rows, term.number.real)});
    // A sign leaves an integer one, even among floats.
    if (term.op == Op::negate || term.op == Op::abs) {
      blocks.terms_.back().may_be_integer = blocks.terms_[term.left].may_be_integer;
    }
  }
  return blocks;
}

void BlockEvaluator::load(std::size_t node, Scalar type, const std::byte* cells, std::size_t stride,
                          std::size_t count) {
  Term& term = terms_[node];
  term.is_exact = size_of(type) < sizeof(double);
  visit_scalar(type, [&](auto cell) {
    in_widest_vectors(
        [&] { load_cells<decltype(cell)>(term.values.data(), cells, stride, count); });
  });
}

bool BlockEvaluator::needs_every_operand() const {
  return std::ranges::none_of(terms_, [](const Term& term) {
    return term.op == Op::both || term.op == Op::either || term.op == Op::choose;
  });
}

void BlockEvaluator::mark_missing(std::span<const std::uint8_t> valid) {
  double* values = terms_.back().values.data();
  for (std::size_t i = 0; i < valid.size(); ++i) {
    values[i] = valid[i] != 0 ? values[i] : std::numeric_limits<double>::quiet_NaN();
  }
}

bool BlockEvaluator::check_exact(const Term& term, std::size_t count) {
  if (term.is_exact || !term.may_be_integer) return true;
  return !any_value(std::span(term.values).first(count),
                    [](double value) { return std::abs(value) >= exact_integer_limit; });
}

void BlockEvaluator::compute(Term& term, std::size_t count) const {
  const double* left = terms_[term.left].values.data();
  const double* right = terms_[term.right].values.data();
  double* values = term.values.data();
  const auto binary = [=](auto operation) {
    for (std::size_t i = 0; i < count; ++i) values[i] = operation(left[i], right[i]);
  };
  const auto test = [&](auto holds) {
    binary([=](double a, double b) { return holds(a, b) ? 1.0 : 0.0; });
  };
  // clang-format off
  switch (term.op) {
    case Op::equal: return test(std::equal_to());
    case Op::unequal: return test(std::not_equal_to());
    case Op::less: return test(std::less());
    case Op::at_most: return test(std::less_equal());
    case Op::greater: return test(std::greater());
    case Op::at_least: return test(std::greater_equal());
    case Op::both: return test([](double a, double b) { return counts_as_true(a) && counts_as_true(b); });
    case Op::either: return test([](double a, double b) { return counts_as_true(a) || counts_as_true(b); });
    case Op::logical_not: return test([](double a, double) { return !counts_as_true(a); });
    case Op::min: return binary([](double a, double b) { return b < a || std::isnan(b) ? b : a; });
    case Op::max: return binary([](double a, double b) { return a < b || std::isnan(b) ? b : a; });
    case Op::negate: return binary([](double a, double) { return -a; });
    case Op::abs: return binary([](double a, double) { return std::abs(a); });
    case Op::ceil: return binary([](double a, double) { return std::ceil(a); });
    case Op::floor: return binary([](double a, double) { return std::floor(a); });
    case Op::sqrt: return binary([](double a, double) { return std::sqrt(a); });
    case Op::add: return binary(std::plus());
    case Op::subtract: return binary(std::minus());
    case Op::multiply: return binary(std::multiplies());
    case Op::divide: return binary(std::divides());
    case Op::power: return binary([](double a, double b) { return std::pow(a, b); });
    default: break;
  }
  // clang-format on
  const double* condition = terms_[term.condition].values.data();
  for (std::size_t i = 0; i < count; ++i) {
    const double chosen = left[i];
    const double otherwise = right[i];
    values[i] = counts_as_true(condition[i]) ? chosen : otherwise;
  }
}

bool BlockEvaluator::compute_all(std::size_t count) {
  for (Term& term : terms_) {
    if (term.op <= Op::name) continue;
    compute(term, count);
    const bool is_test = term.op <= Op::logical_not;
    // Picking a value, or changing its sign, gives the same before rounding as after.
    const bool keeps_values = !is_test && term.op <= Op::abs;
    if (!keeps_values && (is_test || term.may_be_integer)) {
      term.is_exact = is_test;
      if (!check_exact(terms_[term.left], count) || !check_exact(terms_[term.right], count) ||
          !check_exact(term, count)) {
        return false;
      }
      term.is_exact = true;
    }
    const bool changes_sign_at_most = term.op == Op::negate || term.op == Op::abs;
    if (term.is_float && !is_test && !(changes_sign_at_most && terms_[term.left].is_float)) {
      for (double& value : std::span(term.values).first(count)) value = rounded_to_float(value);
    }
  }
  return true;
}

std::span<const double> BlockEvaluator::evaluate(std::size_t count) {
  if (!in_widest_vectors([&] { return compute_all(count); })) return {};
  return std::span(terms_.back().values).first(count);
}

std::span<const double> where_true(std::span<const double> conditions,
                                   std::span<const double> values, std::span<double> room) {
  in_widest_vectors([=] {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = values[i];
      room[i] = counts_as_true(conditions[i]) ? value : std::numeric_limits<double>::quiet_NaN();
    }
  });
  return room.first(values.size());
}

bool has_at_least(std::span<const double> values, double least) {
  return in_widest_vectors(
      [&] { return any_value(values, [least](double value) { return value >= least; }); });
}

}  // namespace clyoke::job
