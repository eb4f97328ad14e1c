#pragma once

#include <memory>
#include <string>
#include <vector>

#include "job/scope.h"
#include "job/tokens.h"

namespace clyoke::job {

/// Tokens compiled by muparser, which computes in double. For one thread at a time. Throws Mistake.
class Formula {
 public:
  explicit Formula(std::vector<Token> tokens);
  ~Formula();

  /// From now on `name` is read from `place`, and not from a scope.
  void read_from(const std::string& name, double* place);
  /// Takes the values of the other names.
  void assign(const Scope& scope);

  double compute() const;
  /// The same as an integer or a word where it is one. Refuses a NaN or infinity that arose here.
  Value result() const;

 private:
  class Calculator;

  double operand_value(const Value& value);
  void check_words(const std::vector<bool>& holds_word) const;

  std::vector<Token> tokens_;
  /// By token.
  std::vector<double> operands_;
  std::vector<bool> is_external_;
  std::vector<std::string> words_;
  bool has_arithmetic_ = false;
  std::unique_ptr<Calculator> calculator_;
};

/// Throws Mistake, with the nearest spelling, if `scope` lacks the name.
const Value& look_up(const std::string& name, const Scope& scope);

}  // namespace clyoke::job
