#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "compiler/bounds.h"
#include "compiler/evaluate/arithmetic.h"

namespace clyoke::compiler {

/// A set of launches, with their ids, sizes and arguments as forms.
struct SymbolicLaunch {
  explicit SymbolicLaunch(const LaunchValues& values);

  struct Dimension {
    LinearForm global_id;
    LinearForm local_id;
    LinearForm group_id;
    LinearForm global_size;
    LinearForm local_size;
    LinearForm num_groups;
  };

  Facts facts;
  std::array<Dimension, 3> dimensions;
  /// No bytes stand for any value.
  std::vector<std::variant<std::vector<std::byte>, LinearForm>> arguments;
  /// The symbol, if any, that results should be kept in terms of.
  LinearForm position;
};

/// A formula's value at one place, as an exact, signed form.
struct Evaluated {
  LinearForm form;
  Facts facts;
};

/// Interprets a footprint abstractly. Each formula is evaluated under the guard of the place that
/// uses it, since `i - 1` may be computed before the test that keeps it from wrapping.
class Evaluator {
 public:
  /// `footprint` must outlive it.
  Evaluator(const Footprint& footprint, SymbolicLaunch launch);

  /// Nothing if no work-item gets there.
  std::optional<Evaluated> evaluate(NodeId node, GuardId guard);
  bool is_reached(GuardId guard) { return !place_of(guard).facts.is_impossible(); }
  /// How often the loop can repeat, each time that it is entered.
  Wide most_repeats(std::uint32_t loop);

  /// The position would stay linear if its step were a multiple of these.
  const std::set<Wide>& divisors() const { return divisors_; }

 private:
  /// The facts at some place, and the values that they speak of.
  struct Place {
    explicit Place(Facts known) : facts(std::move(known)) {}
    Place inner() const;

    Facts facts;
    const Place* outer = nullptr;
    std::map<NodeId, LinearForm> values;
    /// How many choices it is nested in.
    unsigned depth = 0;
    /// What is being evaluated may be on a path that is not taken, and so must not teach anything.
    bool is_speculative = false;
    /// The loop whose repeats are being bounded here.
    std::optional<std::uint32_t> trial_loop;
  };

  /// Says that `difference` is 0, or that it is at least 0.
  struct Comparison {
    LinearForm difference;
    bool is_equality = false;
  };

  // In evaluator.cpp.
  Arithmetic arithmetic(Place& place) { return {place.facts, launch_.position, divisors_}; }
  bool is_exhausted() const;
  LinearForm value(Place& place, NodeId id);
  LinearForm exact(Place& place, NodeId id, bool is_signed);
  LinearForm leaf(Place& place, NodeId id);
  LinearForm argument(NodeId id);
  LinearForm unknown(NodeId id);
  LinearForm operation(Place& place, NodeId id);
  LinearForm choice(Place& place, const Node& node);
  /// Adds what they depend on to `dependence`.
  std::vector<std::size_t> possible_cases(Place& place, const Node& node, Dependence& dependence);

  // In conditions.cpp.
  const Place& place_of(GuardId guard);
  void assume(Place& place, NodeId condition, bool holds);
  /// Leaves out what `known` says.
  void assume_guard(Place& place, GuardId guard, GuardId known);
  void assume_either(Place& place, const Node& node, bool holds);
  void assume_choice(Place& place, const Node& node, bool holds);
  void assume_unequal(Place& place, const LinearForm& difference);
  Comparison compare(Place& place, const Node& node);
  LinearForm truth(Place& place, NodeId condition);

  // In loops.cpp.
  LinearForm counter(Place& place, std::uint32_t loop);
  Wide bound_repeats(std::uint32_t loop);
  std::optional<Wide> try_repeats(std::uint32_t loop, const Interval& counts);

  const Footprint& footprint_;
  SymbolicLaunch launch_;
  std::vector<std::unique_ptr<Place>> places_;
  /// The symbols that mean the same in every place, by node.
  std::vector<std::optional<LinearForm>> leaves_;
  std::set<Wide> divisors_;
  std::vector<std::optional<Wide>> most_repeats_;
  /// In a trial: the loop's counter, and the least count that a test for inequality stops it at.
  struct Trial {
    LinearForm counter;
    Wide stop = unbounded;
  } trial_;
};

}  // namespace clyoke::compiler
