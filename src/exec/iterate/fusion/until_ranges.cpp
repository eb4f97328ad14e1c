#include "exec/iterate/fusion/until_ranges.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "job/spec.h"

namespace clyoke::exec {
namespace {

using compiler::TestRange;
using job::Op;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Narrows the range of a formula down to that of the one name in it.
std::optional<std::pair<std::string, TestRange>> range_of_name(const job::Expression& formula,
                                                               TestRange range) {
  const auto [op, operands] = formula.outermost();
  if (op == Op::name) return {{formula.names().front(), range}};
  if (op == Op::abs) return range_of_name(operands[0], {-range.high, range.high});
  if (op != Op::sqrt) return std::nullopt;
  // The margin is for the root's rounding.
  const double square = std::max(range.high * range.high, std::numeric_limits<double>::min());
  return range_of_name(operands[0], {-infinity, square * (1 + 1e-9)});
}

std::optional<std::pair<std::string, TestRange>> range_from(const job::Expression& condition,
                                                            const job::Scope& scope) {
  auto [op, operands] = condition.outermost();
  if (op == Op::logical_not) return range_of_name(operands[0], {0, 0});
  const bool is_less = op == Op::less || op == Op::at_most;
  const bool is_greater = op == Op::greater || op == Op::at_least;
  if (!is_less && !is_greater && op != Op::equal) return std::nullopt;
  const bool is_reversed = operands[0].is_known(scope);
  if (is_reversed) std::swap(operands[0], operands[1]);
  if (!operands[1].is_known(scope)) return std::nullopt;
  const job::Value limit = operands[1].evaluate(scope);
  if (job::is_word(limit)) return std::nullopt;
  TestRange range{job::to_double(limit), job::to_double(limit)};
  if (op != Op::equal && is_less != is_reversed) range.low = -infinity;
  if (op != Op::equal && is_less == is_reversed) range.high = infinity;
  return range_of_name(operands[0], range);
}

}  // namespace

std::map<std::size_t, TestRange> until_ranges(const job::Plan& plan, const job::Scope& scope) {
  const job::LoopSpec& loop = plan.spec->loop.value();
  if (!loop.until) return {};
  // The host reads the states under their names after all the steps that it asked for.
  for (const auto& [one, other] : loop.swap) {
    if (loop.until->reads(one) || loop.until->reads(other)) return {};
  }
  std::map<std::size_t, TestRange> ranges;
  for (const job::Expression& condition : loop.until->conjuncts()) {
    const auto found = range_from(condition, scope);
    const auto index = found ? plan.find_buffer(found->first) : std::nullopt;
    if (index && plan.buffers[*index].role() == job::Role::state) ranges[*index] = found->second;
  }
  return ranges;
}

}  // namespace clyoke::exec
