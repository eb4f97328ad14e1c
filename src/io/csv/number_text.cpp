#include "io/csv/number_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace clyoke::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

template <class Number, class... Base>
std::errc parse_whole(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return end == text.end() ? error : std::errc::invalid_argument;
}

/// East Asian keyboards type U+FF01 to U+FF1F for the ASCII signs and digits.
std::string narrow_full_width(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const bool is_wide = text.size() >= 3 && text.starts_with("\xef\xbc");
    narrow += is_wide ? static_cast<char>((text[2] & 0x3f) + ' ') : text[0];
    text.remove_prefix(is_wide ? 3 : 1);
  }
  return narrow;
}

/// Without a plus sign, and with ASCII for the typographic minus and for gaps between thousands.
std::string plain_spelling(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  std::string text(cell);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 128; })) return text;
  text = narrow_full_width(text);
  using Swap = std::pair<std::string_view, std::string_view>;
  for (const auto& [from, to] : {Swap("\u2212", "-"), Swap("\u00a0", "'"), Swap("\u202f", "'"),
                                 Swap("\u2009", "'"), Swap("\u2019", "'")}) {
    // No number has more of them, and the bound keeps a huge cell cheap.
    for (int left = 8; left > 0 && text.find(from) != nowhere; --left) {
      text.replace(text.find(from), from.size(), to);
    }
  }
  return text;
}

/// Whether `text` is an integer such as -12,345,678.
bool is_grouped(std::string_view text, char mark) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.size() < 5 || text.size() % 4 == 0 || text[0] == '0') return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_digit = text[i] >= '0' && text[i] <= '9';
    if ((text.size() - i) % 4 == 0 ? text[i] != mark : !is_digit) return false;
  }
  return true;
}

/// The roles of the marks in one number. Zero stands for none. A mark that could have either role,
/// as in 1,234, has both.
struct Marks {
  char decimal = 0;
  char thousands = 0;
};

std::optional<Marks> find_marks(std::string_view text) {
  const auto is_mark = [](char letter) { return letter == '.' || letter == ',' || letter == '\''; };
  const std::size_t first = std::ranges::find_if(text, is_mark) - text.begin();
  if (first == text.size()) return Marks();
  const std::size_t last = text.rend() - std::find_if(text.rbegin(), text.rend(), is_mark) - 1;
  const char mark = text[last];
  if (is_grouped(text, mark)) return Marks{first == last && mark != '\'' ? mark : '\0', mark};
  const auto is_digit_at = [&](std::size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  if (mark == '\'' || (mark == ',' && !(is_digit_at(last - 1) && is_digit_at(last + 1)))) return {};
  if (first == last) return Marks{mark, 0};
  if (text[first] == mark || !is_grouped(text.substr(0, last), text[first])) return {};
  return Marks{mark, text[first]};
}

/// Leaves a mark that has both roles with the one that `style` shows, if it does.
bool settle(Marks& marks, const NumberStyle& style) {
  if (marks.decimal == 0 || marks.decimal != marks.thousands) {
    // A decimal comma that comes as a surprise puts every earlier 1.234 in doubt.
    return (marks.decimal != ',' && marks.thousands != '.') || style.doubts_points();
  }
  const bool is_comma = marks.decimal == ',';
  const NumberStyle::Use& own = is_comma ? style.comma : style.point;
  const NumberStyle::Use& other = is_comma ? style.point : style.comma;
  if (own.between_thousands && !own.as_decimal_mark) {
    marks.decimal = 0;
    return true;
  }
  marks.thousands = 0;
  const bool is_decimal = own.as_decimal_mark || !(is_comma || style.may_be_continental);
  return is_decimal && !other.as_decimal_mark && !own.between_thousands;
}

/// The exact value of a valid unsigned decimal such as 12.50e1, if it is a 64-bit integer.
std::optional<std::uint64_t> exact_integer(std::string_view text) {
  const std::size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  std::string digits(text.substr(0, exponent_at));
  std::int64_t scale = 0;
  if (const std::size_t point = digits.find('.'); point != nowhere) {
    digits.erase(point, 1);
    scale -= static_cast<std::int64_t>(digits.size() - point);
  }
  for (; digits.ends_with('0'); digits.pop_back()) ++scale;
  if (digits.empty()) return 0;

  std::uint64_t value = 0;
  if (parse_whole(digits, value) != std::errc()) return {};
  if (exponent_at < text.size()) {
    std::int32_t exponent = 0;
    text.remove_prefix(exponent_at + (text[exponent_at + 1] == '+' ? 2 : 1));
    if (parse_whole(text, exponent) != std::errc()) return {};
    scale += exponent;
  }
  for (; scale > 0; --scale) {
    if (__builtin_mul_overflow(value, 10, &value)) return {};
  }
  return scale == 0 ? std::optional(value) : std::nullopt;
}

template <class Number>
NumberStatus from_magnitude(std::optional<std::uint64_t> magnitude, bool negative, Number& number) {
  if (!magnitude) return NumberStatus::does_not_fit;
  if constexpr (std::is_integral_v<Number>) {
    const bool overflows = negative ? __builtin_sub_overflow(0, *magnitude, &number)
                                    : __builtin_add_overflow(0, *magnitude, &number);
    return overflows ? NumberStatus::does_not_fit : NumberStatus::parsed;
  } else {
    number = negative ? -static_cast<Number>(*magnitude) : static_cast<Number>(*magnitude);
    return NumberStatus::parsed;
  }
}

/// `text` has no marks but a decimal point.
template <class Number>
NumberStatus parse_plain(std::string_view text, Number& number) {
  const bool negative = text.starts_with('-');
  const std::string_view magnitude = text.substr(negative ? 1 : 0);
  if (magnitude.starts_with("0x") || magnitude.starts_with("0X")) {
    std::uint64_t value = 0;
    const std::errc error = parse_whole(magnitude.substr(2), value, 16);
    if (error == std::errc::invalid_argument) return NumberStatus::not_a_number;
    return from_magnitude(error == std::errc() ? std::optional(value) : std::nullopt, negative,
                          number);
  }
  std::conditional_t<std::is_integral_v<Number>, double, Number> real = 0;
  const std::errc error = parse_whole(text, real);
  if (error == std::errc::invalid_argument) return NumberStatus::not_a_number;
  if constexpr (std::is_integral_v<Number>) {
    return from_magnitude(exact_integer(magnitude), negative, number);
  } else {
    number = real;
    if (error == std::errc()) return NumberStatus::parsed;
    // Too small a number is also out of range, but rounds to zero.
    long double wide = 0;
    const bool is_tiny = parse_whole(text, wide) == std::errc() ? std::abs(wide) < 1
                                                                : magnitude.find('-') != nowhere;
    if (!is_tiny) return NumberStatus::does_not_fit;
    number = static_cast<Number>(std::copysign(wide, negative ? -1.0L : 1.0L));
    return NumberStatus::parsed;
  }
}

template <class Number>
NumberStatus parse_styled(std::string_view cell, const NumberStyle& style, Number& number) {
  const bool is_in_doubt =
      style.comma.as_decimal_mark || (style.doubts_points() && has_three_decimals(cell));
  if (!is_in_doubt && parse_whole(cell, number) == std::errc()) return NumberStatus::parsed;
  std::string text = plain_spelling(cell);
  std::optional<Marks> marks = find_marks(text);
  if (!marks) return NumberStatus::not_a_number;
  if (!settle(*marks, style)) return NumberStatus::ambiguous;
  if (marks->thousands != 0) std::erase(text, marks->thousands);
  std::ranges::replace(text, ',', '.');
  return parse_plain(text, number);
}

NumberStatus parse_styled(std::string_view cell, const NumberStyle& style, Half& number) {
  double wide = 0;
  const NumberStatus status = parse_styled(cell, style, wide);
  number = static_cast<Half>(wide);
  const bool overflows = std::isinf(static_cast<float>(number)) && !std::isinf(wide);
  return overflows ? NumberStatus::does_not_fit : status;
}

}  // namespace

void learn_style(std::string_view cell, NumberStyle& style) {
  auto& [comma, point, may_be_continental] = style;
  const std::optional<Marks> marks = find_marks(plain_spelling(cell));
  if (!marks || marks->decimal == marks->thousands || !is_number(cell)) return;
  comma.as_decimal_mark |= marks->decimal == ',' || marks->thousands == '.';
  point.as_decimal_mark |= marks->decimal == '.' || marks->thousands == ',';
  comma.between_thousands |= marks->thousands == ',';
  point.between_thousands |= marks->thousands == '.';
}

NumberStatus parse_number(std::string_view cell, const NumberStyle& style, Scalar type,
                          std::byte* into) {
  if (const auto truth = type == Scalar::boolean ? truth_of(cell) : std::nullopt) {
    *into = static_cast<std::byte>(*truth);
    return NumberStatus::parsed;
  }
  return visit_scalar(type, [&](auto number) {
    const NumberStatus status = parse_styled(cell, style, number);
    std::memcpy(into, &number, sizeof number);
    const bool is_no_bool = type == Scalar::boolean && *into > std::byte{1};
    return status == NumberStatus::parsed && is_no_bool ? NumberStatus::does_not_fit : status;
  });
}

std::optional<bool> truth_of(std::string_view cell) {
  if (cell == "true" || cell == "True" || cell == "TRUE") return true;
  if (cell == "false" || cell == "False" || cell == "FALSE") return false;
  return std::nullopt;
}

bool is_number(std::string_view cell) {
  double number = 0;
  return parse_styled(cell, {.may_be_continental = true}, number) != NumberStatus::not_a_number;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 11> words = {"",    "NA",   "<NA>", "NaN",  "nan", "n/a",
                                                      "N/A", "#N/A", "\\N",  "NULL", "null"};
  return std::ranges::find(words, cell) != words.end();
}

}  // namespace clyoke::io
