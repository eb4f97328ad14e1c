#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "compiler/evaluate/linear_form.h"

namespace clyoke::compiler {

/// A set of the quantities that a caller asks about, such as a chunk's position, one to a bit.
using Dependence = std::uint8_t;

struct Symbol {
  /// Whether `range` is all that it can be. A caller may draw conclusions for longer inputs than it
  /// has stated, where a quantity that grows, or one that follows from it, lies outside.
  enum class Extent : std::uint8_t { closed, grows, follows };

  Interval range;
  /// The quantities that it may change with.
  Dependence dependence = 0;
  Extent extent = Extent::follows;
};

/// What is known of the symbols at some place in a kernel: an interval for each, and linear
/// inequalities among them. A copy can learn more, and shares the table of symbols.
class Facts {
 public:
  LinearForm add_symbol(const Symbol& symbol);
  const Symbol& symbol(SymbolId id) const { return shared_->symbols[id]; }
  /// The symbol that will be added next.
  SymbolId next_symbol() const { return static_cast<SymbolId>(shared_->symbols.size()); }

  /// Learns that `form` is at least 0.
  void assume(const LinearForm& form);
  void assume_within(const LinearForm& form, const Interval& range);
  /// They contradict each other, so no work-item gets here.
  bool is_impossible() const { return is_impossible_; }
  void contradict() { is_impossible_ = true; }

  Wide highest(const LinearForm& form) const { return greedy_highest(form, 1); }
  Wide lowest(const LinearForm& form) const { return -highest(form * -1); }
  Interval range(const LinearForm& form) const { return {lowest(form), highest(form)}; }
  /// Slower, and may be narrower.
  Interval tight_range(const LinearForm& form) const {
    return {-tight_highest(form * -1), tight_highest(form)};
  }
  /// From the intervals alone, which is quicker and may be wider.
  Interval rough_range(const LinearForm& form) const;
  /// Tries the quicker way first.
  bool is_within(const LinearForm& form, const Interval& limits) const;

  Dependence dependence_of(const LinearForm& form) const;

  /// The steps that all copies have taken, which measures time.
  std::uint64_t work() const { return shared_->work; }
  void add_work(std::uint64_t steps) const { shared_->work += steps; }

 private:
  struct Shared {
    std::vector<Symbol> symbols;
    std::uint64_t work = 0;
  };

  const Interval& interval_of(SymbolId id) const;
  Wide rough_highest(const LinearForm& form, Wide sign) const;
  /// Of `form / scale`.
  Wide greedy_highest(LinearForm form, Wide scale) const;
  Wide tight_highest(const LinearForm& form) const;
  void narrow(const LinearForm& inequality);

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::vector<std::pair<SymbolId, Interval>> narrowed_;
  /// Each is at least 0, and has several symbols.
  std::vector<LinearForm> inequalities_;
  bool is_impossible_ = false;
};

}  // namespace clyoke::compiler
