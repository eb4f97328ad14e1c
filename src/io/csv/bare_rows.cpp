#include "io/csv/bare_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

namespace clyoke::io {
namespace {

/// Stops at the separator, or at whatever would need the splitter, such as a doubled quote.
const char* skip_bare_cell(const char* at, const char* end, char separator) {
  const auto is_plain = [](unsigned char letter) { return letter >= ' ' && letter != '"'; };
  if (at != end && *at == '"') {
    const char* const closing = std::find_if_not(at + 1, end, is_plain);
    return closing != end && *closing == '"' ? closing + 1 : at;
  }
  if (at != end && *at == '#') return at;
  while (at != end && *at != separator && is_plain(*at)) ++at;
  return at;
}

/// Clinger's fast path ("How to read floating point numbers accurately", 1990), for a few digits
/// and no exponent: the digits and the power of ten are exact doubles, so their quotient is rounded
/// rightly. Returns null for any other number.
template <class Real>
const char* parse_short_decimal(const char* at, const char* end, Real& number) {
  static constexpr std::array<double, 16> powers = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool is_negative = at != end && *at == '-';
  at += is_negative ? 1 : 0;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* const first = at;
    for (; at != end && *at >= '0' && *at <= '9'; ++at) digits = 10 * digits + (*at - '0');
    return static_cast<std::size_t>(at - first);
  };
  const std::size_t whole = take_digits();
  at += at != end && *at == '.' ? 1 : 0;
  const std::size_t decimals = take_digits();
  if (whole == 0 || whole + decimals >= powers.size() || at == end || (*at | ' ') == 'e')
    return nullptr;
  const double quotient = static_cast<double>(static_cast<std::int64_t>(digits)) / powers[decimals];
  // Halfway between two floats, a second rounding may go the wrong way.
  constexpr std::uint64_t half = std::uint64_t{1} << 28;
  if (sizeof(Real) < sizeof quotient && std::bit_cast<std::uint64_t>(quotient) % (2 * half) == half)
    return nullptr;
  number = static_cast<Real>(is_negative ? -quotient : quotient);
  return at;
}

template <class Number>
const char* parse_bare_number(const char* at, const char* end, std::byte* into) {
  Number number{};
  if constexpr (std::is_floating_point_v<Number>) {
    if (const char* const after = parse_short_decimal(at, end, number)) {
      std::memcpy(into, &number, sizeof number);
      return after;
    }
  }
  const auto [after, error] = std::from_chars(at, end, number);
  std::memcpy(into, &number, sizeof number);
  // NaN stands for a missing value.
  return error == std::errc() && !std::isnan(number) ? after : nullptr;
}

bool is_letter_or_digit(char letter) {
  return (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
}

}  // namespace

BareRows::BareRows(const NumberLayout& layout, std::string_view text, std::size_t bytes)
    : layout_(layout),
      text_(text.substr(0, bytes)),
      doubts_points_(layout.style.doubts_points() && text_.find('.') != text.npos) {
  if (layout.style.comma.as_decimal_mark) return;
  std::vector<Cell> cells(layout.width);
  std::size_t offset = 0;
  for (std::size_t pick = 0; pick < layout.picks.size(); ++pick) {
    Cell& cell = cells[layout.picks[pick]];
    const Scalar type = layout.types[pick];
    if (cell.parse != nullptr || type == Scalar::boolean || type == Scalar::f16) return;
    visit_scalar(type, [&]<class Number>(Number) {
      if constexpr (!std::is_same_v<Number, Half>) cell.parse = parse_bare_number<Number>;
    });
    cell.offset = offset;
    offset += size_of(type);
  }
  if (layout.picks.size() < layout.width && !layout.has_other_columns) return;
  for (std::ptrdiff_t slot = 0; const std::size_t cell : layout.texts) cells[cell].slot = slot++;
  cells_ = std::move(cells);
}

/// Returns the start of the next row, or null if this one is not bare.
const char* BareRows::take_row(const char* at, std::byte* values, LineSpan* texts) const {
  const char* const row = at;
  const char* const end = text_.end();
  const char separator = layout_.separator;
  for (const Cell& cell : cells_) {
    if (&cell != cells_.data()) {
      if (at == end || *at != separator) return nullptr;
      ++at;
    }
    const char* const spelled = at;
    while (at != end && *at == ' ') ++at;
    const char* const after = cell.parse != nullptr ? cell.parse(at, end, values + cell.offset)
                                                    : skip_bare_cell(at, end, separator);
    if (after == nullptr) return nullptr;
    if (doubts_points_ && cell.parse != nullptr && has_three_decimals({at, after})) return nullptr;
    if (cell.slot >= 0) texts[cell.slot] = span_within(text_, {spelled, after});
    at = after;
  }
  const std::size_t line_end = line_end_size({at, end});
  // Without a number, it may be an empty row.
  if (layout_.picks.empty() && std::none_of(row, at, is_letter_or_digit)) return nullptr;
  return line_end == 0 ? nullptr : at + line_end;
}

bool BareRows::take(std::uint64_t most_rows, ParsedRows& parsed) const {
  const std::size_t row_bytes = layout_.row_bytes();
  const std::size_t texts = layout_.texts.size();
  const char* at = text_.begin() + parsed.bytes;
  std::uint64_t row = parsed.rows;
  for (; row < most_rows && !starts_with_line({at, text_.end()}, layout_.numeric_header); ++row) {
    const char* const next =
        take_row(at, parsed.values.data() + row * row_bytes, parsed.cells.data() + row * texts);
    if (next == nullptr) break;
    at = next;
  }
  const std::uint64_t taken = row - std::exchange(parsed.rows, row);
  parsed.lines += taken;
  parsed.bytes = at - text_.begin();
  return taken > 0;
}

}  // namespace clyoke::io
