#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/record_batch.h"

// What the values of a table's column stand for, and the numbers that kernels and conditions see.
namespace clyoke {

enum class Meaning : std::uint8_t {
  number,
  decimal,
  date,
  time,
  timestamp,
  duration,
  text,
  binary,
  /// Every row is missing.
  nothing,
  other
};

/// A dictionary's entries, or else the field itself.
inline const Field& without_dictionary(const Field& field) {
  return field.nesting == Nesting::dictionary ? field.children.front() : field;
}
const Field& without_dictionary(Field&&) = delete;

/// A dictionary means what its entries do.
Meaning meaning_of(const Field& field);

/// For messages, such as "text" or "lists".
std::string_view describe_values(const Field& field);

/// Of a field that is no dictionary: 1 for days, or how many of its ticks make a day or a second.
std::int64_t ticks_of(const Field& field);

/// A decimal's digits with its point, exactly.
std::string decimal_text(const Column& column, const Field& field, std::uint64_t row);

/// Turns one column's values into plain numbers. Dates count days, and other times microseconds,
/// rounded down. A decimal is a `long` if that holds all of its type, and else a `double`.
class NumberView {
 public:
  /// Nothing unless the field's rows, or its dictionary's entries, are single numbers.
  static std::optional<NumberView> of(const Field& field);

  Scalar type() const { return type_; }
  /// Writes a row of a column that is no dictionary.
  void read(const Column& column, std::uint64_t row, std::byte* into) const;
  /// The whole column, in its own memory if nothing changes. Missing rows hold anything.
  Column convert(const Column& column) const;

 private:
  Field field_;
  Meaning meaning_ = Meaning::number;
  Scalar type_ = Scalar::u8;
  std::int64_t factor_ = 1;
  std::int64_t divisor_ = 1;
};

/// For an array, which has no nulls: a missing float becomes NaN. Throws ErrorKind::input for a
/// missing integer.
Column without_missing(const Column& numbers, const std::string& name);

/// A date such as 2024-02-29, a time such as 12:30:15.5, or both with an offset or none, in the
/// unit that a NumberView gives for that meaning.
std::optional<std::int64_t> parse_time(std::string_view text, Meaning meaning);

inline std::int64_t floor_quotient(std::int64_t number, std::int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

}  // namespace clyoke
