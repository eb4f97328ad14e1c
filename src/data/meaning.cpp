#include "data/meaning.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ranges>
#include <type_traits>

#include "clyoke/error.h"
#include "data/rows.h"

namespace clyoke {
namespace {

constexpr std::int64_t microseconds_per_second = 1'000'000;
constexpr std::int64_t seconds_per_day = 86'400;

/// The format is d:PRECISION,SCALE, perhaps with ,BITS.
int decimal_parameter(const Field& field, char after) {
  const std::string_view rest = std::string_view(field.format).substr(field.format.find(after) + 1);
  int number = 0;
  std::from_chars(rest.begin(), rest.end(), number);
  return number;
}

/// Takes that many digits after `mark`, or after nothing if that is 0.
std::optional<int> take_digits(std::string_view& text, char mark, std::size_t count) {
  const std::size_t first = mark == 0 ? 0 : 1;
  if (text.size() < first + count || (mark != 0 && text[0] != mark)) return std::nullopt;
  int number = 0;
  for (const char digit : text.substr(first, count)) {
    if (digit < '0' || digit > '9') return std::nullopt;
    number = 10 * number + (digit - '0');
  }
  text.remove_prefix(first + count);
  return number;
}

std::optional<std::int64_t> take_days(std::string_view& text) {
  const auto year = take_digits(text, 0, 4);
  const auto month = take_digits(text, '-', 2);
  const auto day = take_digits(text, '-', 2);
  if (!year || !month || !day) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(*year) / *month / *day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<std::int64_t> take_microseconds(std::string_view& text) {
  const auto hour = take_digits(text, 0, 2);
  const auto minute = take_digits(text, ':', 2);
  const int second = take_digits(text, ':', 2).value_or(0);
  if (!hour || !minute || *hour > 23 || *minute > 59 || second > 59) return std::nullopt;
  std::int64_t ticks = ((*hour * 60 + *minute) * 60 + second) * microseconds_per_second;
  std::int64_t weight = microseconds_per_second;
  const char point = text.starts_with(',') ? ',' : '.';
  for (auto digit = take_digits(text, point, 1); digit; digit = take_digits(text, 0, 1)) {
    weight /= 10;
    ticks += *digit * weight;
  }
  return ticks;
}

}  // namespace

Meaning meaning_of(const Field& field) {
  const Field& own = without_dictionary(field);
  const std::string_view format = own.format;
  if (own.nesting != Nesting::none || !own.is_supported) return Meaning::other;
  if (own.is_text)
    return format.find_first_of("zZ") == format.npos ? Meaning::text : Meaning::binary;
  if (format == "n") return Meaning::nothing;
  if (format.size() <= 1) return Meaning::number;
  if (format.starts_with("d:")) return Meaning::decimal;
  if (format.starts_with("td")) return Meaning::date;
  if (format.starts_with("tt")) return Meaning::time;
  if (format.starts_with("ts")) return Meaning::timestamp;
  return format.starts_with("tD") ? Meaning::duration : Meaning::other;
}

std::string_view describe_values(const Field& field) {
  constexpr std::array<std::string_view, 9> words = {"numbers", "decimals",    "dates",
                                                     "times",   "timestamps",  "durations",
                                                     "text",    "binary data", "no values"};
  const Field& own = without_dictionary(field);
  if (meaning_of(field) != Meaning::other)
    return words.at(static_cast<std::size_t>(meaning_of(field)));
  if (!own.is_supported) return "a type that clyoke cannot read";
  if (own.nesting != Nesting::none) return own.nesting == Nesting::list ? "lists" : "structs";
  return own.format.starts_with("ti") ? "intervals" : "binary data of a fixed size";
}

std::int64_t ticks_of(const Field& field) {
  const char unit = field.format.at(2);
  if (meaning_of(field) == Meaning::date) return unit == 'D' ? 1 : 1000 * seconds_per_day;
  if (unit == 's') return 1;
  return unit == 'm' ? 1000 : microseconds_per_second * (unit == 'u' ? 1 : 1000);
}

std::string decimal_text(const Column& column, const Field& field, std::uint64_t row) {
  std::array<std::uint32_t, 8> held{};
  const std::span words = std::span(held).first(std::min(field.values / 4, held.size()));
  std::memcpy(words.data(), column.values.memory.get() + row * field.values, words.size_bytes());
  const bool is_negative = words.back() >> 31 != 0;
  bool carries = true;
  for (std::uint32_t& word : words.first(is_negative ? words.size() : 0)) {
    word = ~word + (carries ? 1 : 0);
    carries = carries && word == 0;
  }
  const int scale = std::clamp(decimal_parameter(field, ','), -400, 400);
  std::string text(static_cast<std::size_t>(std::max(-scale, 0)), '0');
  for (int place = 0; place <= scale || std::ranges::max(words) > 0; ++place) {
    std::uint64_t rest = 0;
    for (std::uint32_t& word : words | std::views::reverse) {
      rest = rest << 32 | word;
      word = static_cast<std::uint32_t>(rest / 10);
      rest %= 10;
    }
    if (place == scale && place > 0) text += '.';
    text += static_cast<char>('0' + rest);
  }
  if (is_negative) text += '-';
  std::ranges::reverse(text);
  return text;
}

std::optional<NumberView> NumberView::of(const Field& field) {
  NumberView view;
  const Field& own = view.field_ = without_dictionary(field);
  const Meaning meaning = view.meaning_ = meaning_of(field);
  view.type_ = own.type;
  if (meaning == Meaning::number || meaning == Meaning::nothing) return view;
  if (meaning > Meaning::duration) return std::nullopt;
  view.type_ = Scalar::i64;
  if (meaning == Meaning::decimal) {
    const int scale = decimal_parameter(own, ',');
    if (scale != 0 || decimal_parameter(own, ':') > 18) view.type_ = Scalar::f64;
    // 0 says that a quotient would be rounded twice.
    if (scale < 0 || scale > 15) view.divisor_ = 0;
    for (int digit = 0; digit < scale && view.divisor_ > 0; ++digit) view.divisor_ *= 10;
    return view;
  }
  const std::int64_t wanted = meaning == Meaning::date ? 1 : microseconds_per_second;
  view.factor_ = std::max<std::int64_t>(wanted / ticks_of(own), 1);
  view.divisor_ = std::max<std::int64_t>(ticks_of(own) / wanted, 1);
  return view;
}

void NumberView::read(const Column& column, std::uint64_t row, std::byte* into) const {
  const std::size_t size = field_.record_bytes();
  const std::byte* const stored = column.values.memory.get() + row * size;
  if (meaning_ == Meaning::number || meaning_ == Meaning::nothing) {
    std::memcpy(into, stored, size);
    return;
  }
  std::int64_t whole = 0;
  std::memcpy(&whole, stored, std::min(size, sizeof whole));
  if (size == 4) whole = static_cast<std::int32_t>(whole);
  if (type_ == Scalar::i64) {
    // Only a time that is over 290,000 years away saturates.
    if (__builtin_mul_overflow(floor_quotient(whole, divisor_), factor_, &whole))
      whole = stored[size - 1] >= std::byte{0x80} ? INT64_MIN : INT64_MAX;
    std::memcpy(into, &whole, sizeof whole);
    return;
  }
  const auto is_sign = [&](std::byte it) { return it == (whole < 0 ? ~std::byte{} : std::byte{}); };
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  double real = 0;
  if (divisor_ > 0 && whole > -exact && whole < exact &&
      std::all_of(stored + std::min(size, sizeof whole), stored + size, is_sign)) {
    real = static_cast<double>(whole) / static_cast<double>(divisor_);
  } else {
    const std::string text = decimal_text(column, field_, row);
    std::from_chars(text.data(), text.data() + text.size(), real);
  }
  std::memcpy(into, &real, sizeof real);
}

Column NumberView::convert(const Column& column) const {
  if (column.nesting == Nesting::dictionary) {
    Column numbered = column;
    numbered.children = {convert(column.children.front())};
    Column rows = decode(numbered);
    rows.spans = {};
    return rows;
  }
  if (type_ == field_.type && factor_ == 1 && divisor_ == 1) return column;
  const std::uint64_t rows = rows_in(column);
  Column plain{type_, 1, Bytes::allocate(rows * size_of(type_)), {}, column.valid};
  for (std::uint64_t row = 0; row < rows; ++row)
    read(column, row, plain.values.writable().data() + row * size_of(type_));
  return plain;
}

Column without_missing(const Column& numbers, const std::string& name) {
  if (std::ranges::count(numbers.valid.view(), std::byte{0}) == 0) return numbers;
  Column filled = compact(numbers);
  visit_scalar(numbers.type, [&]<class Number>(Number) {
    if constexpr (std::is_integral_v<Number>) {
      throw Error(
          ErrorKind::input,
          "the column '" + name + "' has missing values, which an array of integers cannot hold");
    } else {
      for (std::uint64_t row = 0; row < numbers.valid.size; ++row) {
        if (!numbers.has_value(row))
          filled.values.writable<Number>()[row] = static_cast<Number>(NAN);
      }
    }
  });
  filled.valid = {};
  return filled;
}

std::optional<std::int64_t> parse_time(std::string_view text, Meaning meaning) {
  std::optional<std::int64_t> ticks =
      meaning == Meaning::time ? take_microseconds(text) : take_days(text);
  if (ticks && meaning == Meaning::timestamp) {
    *ticks *= seconds_per_day * microseconds_per_second;
    if (text.empty()) return ticks;
    if (text[0] != 'T' && text[0] != ' ') return std::nullopt;
    text.remove_prefix(1);
    const auto in_day = take_microseconds(text);
    if (!in_day) return std::nullopt;
    *ticks += *in_day;
    const char sign = text.starts_with('-') ? '-' : '+';
    if (const auto hours = take_digits(text, sign, 2)) {
      const int minutes =
          *hours * 60 + take_digits(text, text.starts_with(':') ? ':' : 0, 2).value_or(0);
      *ticks += (sign == '-' ? 60 : -60) * microseconds_per_second * minutes;
    } else if (text == "Z" || text == " UTC") {
      return ticks;
    }
  }
  return text.empty() ? ticks : std::nullopt;
}

}  // namespace clyoke
