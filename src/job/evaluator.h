#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "job/syntax.h"

namespace clyoke::job {

/// Holds signed and unsigned integers alike, and what comes up between them and a result.
using Wide = __int128_t;

/// A double or an integer of any size, which compare exactly.
struct ExactNumber {
  double rounded = 0;
  /// What an integer beyond 2^53 has more than that.
  double rest = 0;

  auto operator<=>(const ExactNumber&) const = default;
};

/// A syntax tree with its names looked up and its types settled, to be evaluated any number of
/// times by one thread. Throws ExpressionError.
class Evaluator {
 public:
  /// In a condition, arithmetic and comparisons on a buffer's value are done in the buffer's type.
  Evaluator(const std::vector<Node>& nodes, const Scope& scope, bool is_condition);

  NumberType type() const { return terms_.back().type; }
  /// Refuses an integer beyond 64 bits, and a NaN or infinity that arose here.
  Value result();
  /// It may be NaN or infinite.
  ExactNumber number();
  /// False for 0 and NaN.
  bool holds() { return is_true(terms_.size() - 1); }

  /// Gives a node that names a buffer's value the `Cell` at `bytes`.
  template <class Cell>
  static void load(Evaluator& evaluator, std::size_t node, const std::byte* bytes) {
    Cell cell{};
    std::memcpy(&cell, bytes, sizeof cell);
    Number& number = evaluator.terms_[node].number;
    number.real = static_cast<double>(cell);
    if constexpr (std::is_integral_v<Cell>) {
      // The last row's may have been missing.
      number.kind = Number::Kind::integer;
      number.whole = +cell;
    }
  }

  /// The same for a number or a word. Each row may have either.
  void load(std::size_t node, const Value& value);
  void load_word(std::size_t node, std::string_view word);

  /// As in SQL, what is computed from a missing value is missing, which is neither true nor false.
  /// Call these in this order, around the loads of a row.
  void clear_missing() {
    if (has_missing_) forget_missing();
  }
  void load_missing(std::size_t node);
  void spread_missing() {
    if (has_missing_) mark_missing_terms();
  }

 private:
  friend class BlockEvaluator;

  /// An operation has the last of its operands' precisions.
  enum class Precision : std::uint8_t { constant, f16, f32, full };

  struct Number {
    enum class Kind : std::uint8_t { real, integer, word };
    /// An integer below 2^53 may be either of the first two.
    Kind kind = Kind::real;
    /// For an integer, the nearest double.
    double real = 0;
    /// The integer, or an index into `words_`.
    Wide whole = 0;

    void set(double value) {
      kind = Kind::real;
      real = value;
    }
  };

  struct Term;
  using Step = void (*)(Evaluator&, Term&);

  struct Term {
    Op op;
    std::size_t left, right, condition;
    NumberType type = NumberType::integer;
    bool may_be_word = false;
    Precision precision = Precision::constant;
    /// Computes `number`. Null for a name or literal.
    Step step = nullptr;
    Number number;
    bool is_missing = false;
    /// The entry of `words_` that `load_word` has given it.
    std::optional<std::size_t> own_word;
  };

  static Number integer(Wide whole);
  static void round_to(Precision precision, Number& number);
  static std::partial_ordering compare(const Number& a, const Number& b);
  /// `IsFloat` spares arithmetic on a `float` column the tests for other types.
  template <bool IsFloat>
  static Step step_for(Op op);
  template <class Operation, bool IsFloat>
  static void compute_binary(Evaluator& self, Term& term);
  static void compute_other(Evaluator& self, Term& term);

  void settle_leaf(Term& term, const Value& value);
  void settle_operation(Term& term, const std::vector<Node>& nodes, bool is_condition);
  void forget_missing();
  void mark_missing_terms();
  const Number& at(std::size_t index);
  bool is_true(std::size_t index);
  void pick(Term& term);
  void compute_unary(Term& term);
  /// Gives `term` its result for the operands of `from`, if all three are integers.
  bool compute_exactly(Term& term, const Term& from);
  std::optional<Wide> integer_at(std::size_t index) const;

  std::vector<Term> terms_;
  std::vector<std::string> words_;
  bool has_finite_operands_ = true;
  bool has_missing_ = false;
};

/// Throws ExpressionError, with the nearest spelling, if `scope` lacks the name.
const Value& look_up(const std::string& name, const Scope& scope);

}  // namespace clyoke::job
