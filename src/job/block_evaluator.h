#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "job/evaluator.h"

namespace clyoke::job {

/// Does an Evaluator's work on a block of rows, one operation at a time, in loops that the compiler
/// turns into vector code. It computes in doubles alone, and gives up where they would not round
/// to the Evaluator's results.
class BlockEvaluator {
 public:
  /// Few enough that all the terms stay in the fastest cache.
  static constexpr std::size_t most_rows = 512;

  /// Nothing if the expression has words, halves or remainders.
  static std::optional<BlockEvaluator> of(const Evaluator& evaluator);

  /// Gives a node that names a column `count` cells, which lie `stride` bytes apart.
  void load(std::size_t node, Scalar type, const std::byte* cells, std::size_t stride,
            std::size_t count);
  /// Whether any missing operand makes the result missing. `&&`, `||` and `?:` may do without one.
  bool needs_every_operand() const;
  /// Makes the results NaN for which an operand's `valid` is 0.
  void mark_missing(std::span<const std::uint8_t> valid);

  /// Empty if it meets arithmetic or a comparison on an integer beyond 2^53.
  std::span<const double> evaluate(std::size_t count);

 private:
  struct Term {
    Op op;
    std::size_t left, right, condition;
    bool may_be_integer;
    bool is_float;
    /// Whether it is known to hold no integer beyond 2^53.
    bool is_exact;
    std::vector<double> values;
  };

  static bool check_exact(const Term& term, std::size_t count);
  void compute(Term& term, std::size_t count) const;
  bool compute_all(std::size_t count);

  std::vector<Term> terms_;
};

/// False for 0 and NaN.
inline bool counts_as_true(double value) {
  return std::abs(value) > 0;
}

bool has_at_least(std::span<const double> values, double least);

/// Puts the `values` into `room`, with NaN where their condition is false.
std::span<const double> where_true(std::span<const double> conditions,
                                   std::span<const double> values, std::span<double> room);

}  // namespace clyoke::job
