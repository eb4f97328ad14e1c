#include <algorithm>

#include "compiler/evaluate/evaluator.h"

// What the evaluator learns from a condition, and what it can tell of one.
namespace clyoke::compiler {
namespace {

/// What it depends on that `form` is at least 0, given that it is so in all stated launches. It
/// stays so for longer inputs if it does not fall as they grow.
Dependence dependence_beyond(const Facts& facts, const LinearForm& form) {
  Dependence all = 0;
  for (const auto& [id, factor] : form.terms) {
    const Symbol& symbol = facts.symbol(id);
    const bool is_safe = symbol.extent == Symbol::Extent::closed ||
                         (symbol.extent == Symbol::Extent::grows && factor > 0);
    if (!is_safe) all |= symbol.dependence;
  }
  return all;
}

struct Verdict {
  std::optional<bool> holds;
  Dependence dependence = 0;
};

Verdict judge(const Facts& facts, const LinearForm& difference, bool is_equality) {
  const Interval range = facts.range(difference);
  if (range.high < 0) return {false, dependence_beyond(facts, difference * -1)};
  if (range.low >= (is_equality ? 1 : 0))
    return {!is_equality, dependence_beyond(facts, difference)};
  const Dependence dependence = facts.dependence_of(difference);
  if (is_equality && range.is_point()) return {true, dependence};
  return {std::nullopt, dependence};
}

}  // namespace

const Evaluator::Place& Evaluator::place_of(GuardId guard) {
  // A chain of guards may be too long to recurse along.
  std::vector<GuardId> unvisited;
  for (GuardId id = guard; !places_[id]; id = footprint_.guards[id].parent) unvisited.push_back(id);
  for (; !unvisited.empty(); unvisited.pop_back()) {
    const Guard& step = footprint_.guards[unvisited.back()];
    Place place = places_[step.parent]->inner();
    assume(place, step.condition, step.holds);
    if (!places_[unvisited.back()])
      places_[unvisited.back()] = std::make_unique<Place>(std::move(place));
  }
  return *places_[guard];
}

void Evaluator::assume_guard(Place& place, GuardId guard, GuardId known) {
  std::vector<const Guard*> chain;
  for (GuardId id = guard; id != known && id != always; id = footprint_.guards[id].parent) {
    chain.push_back(&footprint_.guards[id]);
  }
  for (; !chain.empty(); chain.pop_back())
    assume(place, chain.back()->condition, chain.back()->holds);
}

Evaluator::Comparison Evaluator::compare(Place& place, const Node& node) {
  const NodeId left = node.operands.front();
  const NodeId right = node.operands.back();
  if (node.op == Op::eq) {
    const unsigned bits = footprint_.nodes[left].bits;
    const LinearForm first = value(place, left);
    LinearForm difference = first - value(place, right);
    const Wide most = power_of_two(bits) - 1;
    if (place.facts.is_within(difference, {-most, most})) return {std::move(difference), true};
  }
  const LinearForm first = exact(place, left, node.op == Op::slt);
  const LinearForm difference = exact(place, right, node.op == Op::slt) - first;
  return node.op == Op::eq ? Comparison{difference, true} : Comparison{difference - 1, false};
}

void Evaluator::assume_unequal(Place& place, const LinearForm& difference) {
  const Interval range = place.facts.range(difference);
  if (range.low == 0) return place.facts.assume(difference - 1);
  if (range.high == 0) return place.facts.assume(-1 - difference);
  // A loop that goes on while `k != 10` stops there, though no interval can say so.
  if (!place.trial_loop || place.depth > 0 || difference.terms.size() != 1) return;
  const auto [symbol, factor] = difference.terms.front();
  if (trial_.counter.factor_of(symbol) == 0 || difference.constant % factor != 0) return;
  const Wide root = -difference.constant / factor;
  if (root >= 0) trial_.stop = std::min(trial_.stop, root);
}

/// One operand at least is `holds`, so if the one cannot be, the other is.
void Evaluator::assume_either(Place& place, const Node& node, bool holds) {
  for (std::size_t i = 0; i < 2; ++i) {
    const Interval outcome = place.facts.rough_range(exact(place, node.operands[i], false));
    if (holds ? outcome.high < 1 : outcome.low > 0)
      return assume(place, node.operands[1 - i], holds);
  }
}

void Evaluator::assume(Place& place, NodeId condition, bool holds) {
  if (place.facts.is_impossible() || is_exhausted()) return;
  place.facts.add_work(8);
  const Node& node = footprint_.nodes[condition];
  if (is_comparison(node.op)) {
    const auto [difference, is_equality] = compare(place, node);
    if (!is_equality) return place.facts.assume(holds ? difference : -1 - difference);
    return holds ? place.facts.assume_within(difference, {}) : assume_unequal(place, difference);
  }
  if (node.op == Op::bit_xor && footprint_.nodes[node.operands[1]].op == Op::constant) {
    return assume(place, node.operands[0],
                  holds == (footprint_.nodes[node.operands[1]].number == 0));
  }
  if (node.op == Op::bit_and || node.op == Op::bit_or) {
    if (holds != (node.op == Op::bit_and)) return assume_either(place, node, holds);
    for (const NodeId operand : node.operands) assume(place, operand, holds);
    return;
  }
  if (node.op == Op::choice) return assume_choice(place, node, holds);
  const Wide wanted = holds ? 1 : 0;
  place.facts.assume_within(exact(place, condition, false), {wanted, wanted});
}

/// `a && b` with a load in `b` is a choice between `b` and false.
void Evaluator::assume_choice(Place& place, const Node& node, bool holds) {
  std::vector<std::size_t> possible;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const Node& operand = footprint_.nodes[node.operands[i]];
    if (operand.op != Op::constant || (operand.number != 0) == holds) possible.push_back(i);
  }
  if (possible.size() != 1) return;
  assume_guard(place, node.guards[possible[0]], always);
  assume(place, node.operands[possible[0]], holds);
}

LinearForm Evaluator::truth(Place& place, NodeId condition) {
  const Node& node = footprint_.nodes[condition];
  Arithmetic math = arithmetic(place);
  if (is_comparison(node.op)) {
    const auto [difference, is_equality] = compare(place, node);
    const auto [holds, dependence] = judge(place.facts, difference, is_equality);
    return math.opaque({holds.value_or(false) ? 1 : 0, holds.value_or(true) ? 1 : 0}, dependence);
  }
  const LinearForm left = exact(place, node.operands[0], false);
  const LinearForm right = exact(place, node.operands[1], false);
  if (node.op == Op::bit_xor) return right == 1 ? 1 - left : left + right;
  const Wide absorbing = node.op == Op::bit_or ? 1 : 0;
  if (left == absorbing || right == absorbing) return absorbing;
  const Interval a = place.facts.range(left);
  const Interval b = place.facts.range(right);
  const Interval range = node.op == Op::bit_or
                             ? Interval{std::max(a.low, b.low), std::max(a.high, b.high)}
                             : Interval{std::min(a.low, b.low), std::min(a.high, b.high)};
  return math.opaque(range, place.facts.dependence_of(left) | place.facts.dependence_of(right));
}

}  // namespace clyoke::compiler
