#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "job/syntax.h"

namespace clyoke::job {

/// A formula from a job file. Copies are cheap, and any thread may evaluate one. Failures are
/// ErrorKind::job and begin with its origin.
class Expression {
 public:
  /// `origin` says where it was written, such as "job.toml:12".
  Expression(std::string text, std::string origin);

  const std::string& text() const { return parsed_->text; }
  const std::string& origin() const { return parsed_->origin; }
  /// The names that it reads.
  const std::vector<std::string>& names() const { return parsed_->names; }

  Value evaluate(const Scope& scope) const;
  NumberType type(const Scope& scope) const;
  /// The value, which must be a whole number and not negative.
  std::uint64_t size(const Scope& scope) const;
  bool holds(const Scope& scope) const;

  /// Whether it is one name and nothing else.
  bool is_name() const;
  bool reads(std::string_view name) const;
  /// Whether `scope` holds every name that it reads.
  bool is_known(const Scope& scope) const;
  /// "a = 1, b = 2" for those of its names that `scope` holds.
  std::string values_in(const Scope& scope) const;
  /// The conditions that its outermost `&&` joins, or else itself.
  std::vector<Expression> conjuncts() const;
  /// Its last operation, and the one or two operands of that. A name or a literal has none.
  std::pair<Op, std::vector<Expression>> outermost() const;
  /// Each name that it compares with a quoted word, and that word.
  std::vector<std::pair<std::string, std::string>> compared_words() const;
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  struct Parsed {
    std::string text;
    std::string origin;
    std::vector<Node> nodes;
    std::vector<std::string> names;
  };

  /// Calls `action`, and turns a ExpressionError into a failure.
  template <class Action>
  auto explained(Action action) const;

  std::shared_ptr<Parsed> parsed_;
};

}  // namespace clyoke::job
