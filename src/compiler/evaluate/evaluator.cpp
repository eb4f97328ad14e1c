#include "compiler/evaluate/evaluator.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace clyoke::compiler {
namespace {

/// Some tens of milliseconds. After that every value is unknown.
constexpr std::uint64_t most_work = 3'000'000;
/// Choices that are nested deeper are joined without their guards, or the time would double with
/// each.
constexpr unsigned deepest_choice = 3;
constexpr Dependence everything = 0xff;

SymbolicLaunch::Dimension dimension_of(const LaunchValues::Dimension& given, Facts& facts) {
  const auto any = [&](Wide low, Wide high) {
    return low == high ? LinearForm(low) : facts.add_symbol({{low, high}});
  };
  const Wide first = given.begin;
  const Wide last = Wide{given.end} - 1;
  SymbolicLaunch::Dimension made;
  made.global_size =
      given.global_size ? *given.global_size : any(first + 1, std::max<Wide>(any_id_end, last + 1));
  const Interval sizes = facts.range(made.global_size);
  if (!given.local_size) {
    made.global_id = any(first, last);
    made.local_size = any(1, sizes.high);
    made.local_id = any(0, last);
    made.group_id = any(0, last);
    made.num_groups = any(1, sizes.high);
    facts.assume(made.local_size - 1 - made.local_id);
    return made;
  }
  const Wide group = *given.local_size;
  made.local_size = group;
  made.local_id = any(0, group - 1);
  made.group_id = any(first / group, last / group);
  made.num_groups = any(sizes.low / group, ceil_div(sizes.high, group));
  made.global_id = made.group_id * group + made.local_id;
  facts.assume_within(made.global_id, {first, last});
  return made;
}

/// One of the choice's guards holds wherever it stands.
bool is_exhaustive(const Footprint& footprint, const Node& node) {
  const Guard& first = footprint.guards[node.guards.front()];
  const Guard& last = footprint.guards[node.guards.back()];
  return node.guards.front() != always && node.guards.back() != always && first.parent == always &&
         last.parent == always && first.condition == last.condition && first.holds != last.holds;
}

}  // namespace

SymbolicLaunch::SymbolicLaunch(const LaunchValues& values)
    : arguments(values.arguments.begin(), values.arguments.end()) {
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    if (values.dimensions[i].begin >= values.dimensions[i].end) {
      facts.contradict();
    } else {
      dimensions[i] = dimension_of(values.dimensions[i], facts);
    }
  }
  for (const auto& [argument, first, stride, count] : values.progressions)
    arguments.at(argument) = facts.add_symbol({{0, Wide{count} - 1}}) * stride + Wide{first};
}

Evaluator::Place Evaluator::Place::inner() const {
  Place made(facts);
  made.outer = this;
  made.depth = depth;
  made.is_speculative = is_speculative;
  made.trial_loop = trial_loop;
  return made;
}

Evaluator::Evaluator(const Footprint& footprint, SymbolicLaunch launch)
    : footprint_(footprint),
      launch_(std::move(launch)),
      places_(std::max<std::size_t>(footprint.guards.size(), 1)),
      leaves_(footprint.nodes.size()),
      most_repeats_(footprint.loops.size()) {
  places_[always] = std::make_unique<Place>(launch_.facts);
}

bool Evaluator::is_exhausted() const {
  return launch_.facts.work() > most_work;
}

std::optional<Evaluated> Evaluator::evaluate(NodeId node, GuardId guard) {
  if (!is_reached(guard)) return std::nullopt;
  Place place = place_of(guard).inner();
  LinearForm form = exact(place, node, true);
  if (place.facts.is_impossible()) return std::nullopt;
  return Evaluated{std::move(form), std::move(place.facts)};
}

LinearForm Evaluator::value(Place& place, NodeId id) {
  for (const Place* known = &place; known != nullptr; known = known->outer) {
    const auto found = known->values.find(id);
    if (found != known->values.end()) return found->second;
  }
  const Node& node = footprint_.nodes[id];
  if (node.op == Op::constant) return node.number;
  if (place.facts.is_impossible()) return 0;
  if (is_exhausted())
    return arithmetic(place).opaque(Interval::of_type(node.bits, false), everything);
  if (node.operands.empty()) return leaf(place, id);
  place.facts.add_work(8);
  const LinearForm result = operation(place, id);
  return place.values[id] = node.bits == 1 ? result : result.wrapped(node.bits);
}

LinearForm Evaluator::exact(Place& place, NodeId id, bool is_signed) {
  const LinearForm wrapping = value(place, id);
  LinearForm form = arithmetic(place).exact(wrapping, footprint_.nodes[id].bits, is_signed);
  // What is learned of it from here on must hold for its other uses.
  if (form != wrapping && !wrapping.terms.empty()) place.values[id] = form;
  return form;
}

LinearForm Evaluator::leaf(Place& place, NodeId id) {
  const Node& node = footprint_.nodes[id];
  const auto dimension = [&]() -> const SymbolicLaunch::Dimension& {
    return launch_.dimensions.at(node.number);
  };
  switch (node.op) {
    case Op::argument:
      return argument(id);
    case Op::global_id:
      return dimension().global_id;
    case Op::local_id:
      return dimension().local_id;
    case Op::group_id:
      return dimension().group_id;
    case Op::global_size:
      return dimension().global_size;
    case Op::local_size:
      return dimension().local_size;
    case Op::num_groups:
      return dimension().num_groups;
    case Op::iteration:
      return counter(place, static_cast<std::uint32_t>(node.number));
    default:
      return unknown(id);
  }
}

LinearForm Evaluator::argument(NodeId id) {
  const Node& node = footprint_.nodes[id];
  const auto index = static_cast<std::size_t>(node.number >> 32);
  if (index >= launch_.arguments.size()) return unknown(id);
  if (const auto* form = std::get_if<LinearForm>(&launch_.arguments[index])) return *form;
  const auto& bytes = std::get<std::vector<std::byte>>(launch_.arguments[index]);
  const std::size_t offset = static_cast<std::uint32_t>(node.number);
  const std::size_t size = (node.bits + 7U) / 8;
  if (offset + size > bytes.size()) return unknown(id);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[offset], size);
  return LinearForm(bits).wrapped(node.bits);
}

LinearForm Evaluator::unknown(NodeId id) {
  std::optional<LinearForm>& known = leaves_[id];
  if (!known)
    known = launch_.facts.add_symbol({Interval::of_type(footprint_.nodes[id].bits, false)});
  return *known;
}

LinearForm Evaluator::operation(Place& place, NodeId id) {
  const Node& node = footprint_.nodes[id];
  if (node.op == Op::choice) return choice(place, node);
  if (is_comparison(node.op) || (node.bits == 1 && is_bitwise(node.op))) return truth(place, id);

  const NodeId left = node.operands.front();
  const NodeId right = node.operands.back();
  const bool is_signed =
      node.op == Op::sext || node.op == Op::sdiv || node.op == Op::srem || node.op == Op::ashr;
  Arithmetic math = arithmetic(place);
  LinearForm wrapping = value(place, left);
  switch (node.op) {
    case Op::trunc:
      return wrapping;
    case Op::add:
      return wrapping + value(place, right);
    case Op::sub:
      return wrapping - value(place, right);
    case Op::mul:
      return math.multiply(wrapping, value(place, right), node.bits);
    case Op::shl:
      return math.shift_left(wrapping, exact(place, right, false), node.bits);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return math.bitwise(node.op, wrapping, exact(place, right, false), node.bits);
    default:
      break;
  }
  LinearForm integer = exact(place, left, is_signed);
  switch (node.op) {
    case Op::udiv:
    case Op::sdiv:
      return math.divide(integer, exact(place, right, is_signed), node.bits);
    case Op::urem:
    case Op::srem:
      return math.remainder(integer, exact(place, right, is_signed), node.bits);
    case Op::lshr:
    case Op::ashr:
      return math.shift_right(integer, exact(place, right, false));
    default:
      return integer;
  }
}

std::vector<std::size_t> Evaluator::possible_cases(Place& place, const Node& node,
                                                   Dependence& dependence) {
  const bool was_speculative = place.is_speculative;
  std::vector<std::size_t> possible;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    bool may_hold = true;
    for (GuardId id = node.guards[i]; id != always; id = footprint_.guards[id].parent) {
      const Guard& guard = footprint_.guards[id];
      place.is_speculative = was_speculative || !is_exhaustive(footprint_, node);
      const LinearForm outcome = exact(place, guard.condition, false);
      const Interval range = place.facts.rough_range(outcome);
      dependence |= place.facts.dependence_of(outcome);
      may_hold = may_hold && (guard.holds ? range.high > 0 : range.low < 1);
    }
    if (may_hold) possible.push_back(i);
  }
  place.is_speculative = was_speculative;
  return possible;
}

LinearForm Evaluator::choice(Place& place, const Node& node) {
  // This also evaluates the conditions' operands out here, so that the cases share their symbols.
  Dependence dependence = 0;
  const std::vector<std::size_t> possible = possible_cases(place, node, dependence);
  Arithmetic math = arithmetic(place);
  if (possible.size() == 1) {
    return math.depending(value(place, node.operands[possible.front()]), dependence);
  }

  const bool is_guarded =
      place.depth < deepest_choice && (!place.is_speculative || is_exhaustive(footprint_, node));
  const SymbolId first_local = is_guarded ? place.facts.next_symbol() : UINT32_MAX;
  const bool was_speculative = place.is_speculative;
  place.is_speculative = was_speculative || !is_guarded;
  std::vector<Place> inner;
  inner.reserve(possible.size());
  std::vector<Arithmetic::Case> cases;
  for (const std::size_t i : possible) {
    Place& own = is_guarded ? inner.emplace_back(place.inner()) : place;
    if (is_guarded) {
      ++own.depth;
      assume_guard(own, node.guards[i], always);
    }
    LinearForm form = value(own, node.operands[i]);
    if (!own.facts.is_impossible()) cases.push_back({std::move(form), &own.facts});
  }
  place.is_speculative = was_speculative;
  return cases.empty() ? math.opaque(Interval::of_type(node.bits, false), dependence)
                       : math.join(cases, first_local, dependence);
}

}  // namespace clyoke::compiler
