#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/scalar.h"

// The values of parameters and expressions, and the scopes that name them.
namespace clyoke::job {

/// A number with all its 64 bits, or the word that a parameter with `choices` stands at. Booleans
/// are 0 and 1.
using Value = std::variant<std::int64_t, std::uint64_t, double, std::string>;

/// What an expression yields. A quotient or root of integers is an integer if it comes out whole.
enum class NumberType : std::uint8_t { integer, quotient, real };

/// From here on, a double may be a rounded integer.
inline constexpr double exact_integer_limit = 0x1p53;

/// Reads a decimal or hexadecimal integer with all 64 bits, or a real number.
std::optional<Value> parse_number(std::string_view text);

/// What a choice stands for: a number if it reads as one, or else the word.
Value choice_value(const std::string& choice);

inline bool is_word(const Value& value) {
  return std::holds_alternative<std::string>(value);
}

/// `value` must be a number.
double to_double(const Value& value);

/// An integer if `number` is exactly one.
Value simplest_value(double number);

/// Whether the number `a` is at most the number `b`, exactly.
bool at_most(const Value& a, const Value& b);

/// `value` as the bytes of a `type`. Throws ErrorKind::arguments, naming `what`, unless it fits.
std::vector<std::byte> encode(const Value& value, Scalar type, std::string_view what);

/// The value that `bytes` hold as a `type`.
Value decode(const std::byte* bytes, Scalar type);

std::string to_text(const Value& value);

/// Text that does not read back as an integer: "2.0" for 2.
std::string real_text(double number);

/// The names that expressions see. Lookups fall back on the parent, which must outlive this.
class Scope {
 public:
  Scope() = default;
  explicit Scope(const Scope* parent) : parent_(parent) {}

  void set(const std::string& name, Value value);
  /// Sets a value from a buffer, which keeps its type in conditions.
  void set(const std::string& name, const std::byte* bytes, Scalar type);
  const Value* find(std::string_view name) const;
  std::optional<Scalar> buffer_type(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  struct Entry {
    Value value;
    std::optional<Scalar> buffer_type;
  };

  const Scope* parent_ = nullptr;
  std::map<std::string, Entry, std::less<>> values_;
};

inline bool has_placeholder(std::string_view pattern) {
  return pattern.find('{') != std::string_view::npos;
}

/// `pattern` with each `{name}` replaced by its value.
std::string fill_in(std::string_view pattern, const Scope& scope, std::string_view origin);

}  // namespace clyoke::job
