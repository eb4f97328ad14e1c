#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "clyoke/scalar.h"

namespace clyoke::job {

/// A number with all its 64 bits, or the word that a parameter with `choices` stands at. Booleans
/// are 0 and 1.
using Value = std::variant<std::int64_t, std::uint64_t, double, std::string>;

/// The names that expressions see. Lookups fall back on the parent, which must outlive this.
class Scope {
 public:
  Scope() = default;
  explicit Scope(const Scope* parent) : parent_(parent) {}

  void set(const std::string& name, Value value);
  const Value* find(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  const Scope* parent_ = nullptr;
  std::map<std::string, Value, std::less<>> values_;
};

/// A formula from a job file. Copies are cheap, and any thread may evaluate one. Failures are
/// ErrorKind::job and begin with its origin.
class Expression {
 public:
  /// `origin` says where it was written, such as "job.toml:12".
  Expression(std::string text, std::string origin);

  const std::string& text() const;
  const std::string& origin() const;
  /// The names that it reads.
  const std::vector<std::string>& names() const;

  Value evaluate(const Scope& scope) const;
  /// The value, which must be a whole number and not negative.
  std::uint64_t size(const Scope& scope) const;
  bool holds(const Scope& scope) const;

  /// Whether it is one name and nothing else.
  bool is_name() const;
  bool reads(std::string_view name) const;
  /// Whether `scope` holds every name that it reads.
  bool is_known(const Scope& scope) const;
  /// The conditions that its outermost `&&` joins, or else itself.
  std::vector<Expression> conjuncts() const;
  /// Each name that it compares with a quoted word, and that word.
  std::vector<std::pair<std::string, std::string>> compared_words() const;
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  struct Parsed;
  std::shared_ptr<Parsed> parsed_;
};

class Formula;

/// A condition that one thread tests on many rows. Failures are ErrorKind::arguments.
class RowCondition {
 public:
  /// Names are looked up in `columns`, then in `constants`.
  RowCondition(const std::string& text, const std::vector<std::string>& columns,
               const Scope& constants);
  RowCondition(RowCondition&&) noexcept;
  RowCondition& operator=(RowCondition&&) noexcept;
  ~RowCondition();

  /// The indices of the columns that it reads.
  const std::vector<std::size_t>& used_columns() const { return used_columns_; }
  /// Where to put a row's values, by column index.
  std::span<double> row() { return row_; }
  bool holds();
  /// The same for a row whose columns at `rounded` hold integers too large for a double. Throws if
  /// the rounding could change the answer.
  bool holds_despite(std::span<const std::size_t> rounded);

 private:
  std::vector<std::size_t> used_columns_;
  std::vector<double> row_;
  bool only_compares_ = true;
  std::unique_ptr<Formula> formula_;
};

/// `value` as the bytes of a `type`. Throws ErrorKind::arguments, naming `what`, if it does not
/// fit.
std::vector<std::byte> encode(const Value& value, Scalar type, std::string_view what);

/// The value that `bytes` hold as a `type`.
Value decode(const std::byte* bytes, Scalar type);

std::string to_text(const Value& value);

}  // namespace clyoke::job
