#include "io/csv/value_text.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <iterator>
#include <type_traits>

#include "data/meaning.h"
#include "data/rows.h"

namespace clyoke::io {
namespace {

template <class Number>
char* put_number(char* out, Number value) {
  if constexpr (std::is_integral_v<Number>) {
    return std::to_chars(out, out + widest_number, value).ptr;
  } else {
    const std::conditional_t<std::is_same_v<Number, double>, double, float> wide = value;
    // The sign of a NaN differs between devices and means nothing.
    return fmt::format_to(out, FMT_COMPILE("{}"), std::isnan(wide) ? std::fabs(wide) : wide);
  }
}

template <class Number>
char* put_numbers(char* out, const std::byte* values, std::size_t count, char separator) {
  for (std::size_t i = 0; i < count; ++i) {
    Number value{};
    std::memcpy(&value, values + i * sizeof(Number), sizeof(Number));
    out = put_number(out, value);
    *out++ = separator;
  }
  return out;
}

/// Appends values of one field, and has a printer for each of its children.
class ValuePrinter {
 public:
  ValuePrinter(const Field& field, std::string& out, bool is_strict_json = false)
      : field_(field), out_(out), is_strict_json_(is_strict_json) {
    for (const Field& child : field.children) {
      children_.emplace_back(child, out, is_strict_json);
      const std::size_t start = out_.size();
      out_ += child.name;
      quote(start);
      keys_.push_back(out_.substr(start) + ':');
      out_.resize(start);
    }
  }

  /// Returns false, and appends nothing, if it is missing.
  bool append(const Column& column, std::uint64_t row, bool is_in_json = false) const {
    if (!column.has_value(row)) return false;
    if (field_.nesting == Nesting::dictionary)
      return children_[0].append(column.children[0], entry_of(column, row), is_in_json);
    const std::size_t start = out_.size();
    if (field_.nesting == Nesting::none) append_plain(column, row);
    if (field_.nesting == Nesting::list) append_list(column, row);
    if (field_.nesting == Nesting::record) append_record(column, row);
    const bool is_number = meaning_ == Meaning::number || meaning_ == Meaning::decimal ||
                           meaning_ == Meaning::duration;
    const bool is_finite = !out_.ends_with("nan") && !out_.ends_with("inf");
    if (is_strict_json_ && is_number && !is_finite) {
      out_.resize(start);
      return false;
    }
    if (is_in_json && field_.nesting == Nesting::none && !(is_number && is_finite)) quote(start);
    return true;
  }

 private:
  template <class... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) const {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Values>(values)...);
  }

  /// Makes a JSON string of all from `start` on.
  void quote(std::size_t start) const {
    const auto is_special = [](unsigned char it) { return it < ' ' || it == '"' || it == '\\'; };
    if (std::ranges::none_of(std::string_view(out_).substr(start), is_special)) {
      out_.insert(start, 1, '"').push_back('"');
      return;
    }
    const std::string text = out_.substr(start);
    out_.replace(start, text.size(), 1, '"');
    for (const char letter : text) {
      if (letter == '"' || letter == '\\') out_ += '\\';
      letter >= 0 && letter < ' ' ? print("\\u{:04x}", +letter) : out_.push_back(letter);
    }
    out_ += '"';
  }

  void append_list(const Column& column, std::uint64_t row) const {
    const LineSpan span = column.spans.view<LineSpan>()[row];
    out_ += '[';
    for (std::uint64_t i = 0; i < span.length; ++i) {
      if (i > 0) out_ += ',';
      if (!children_[0].append(column.children[0], span.start + i, true)) out_ += "null";
    }
    out_ += ']';
  }

  void append_record(const Column& column, std::uint64_t row) const {
    for (std::size_t i = 0; i < children_.size(); ++i) {
      out_ += i == 0 ? '{' : ',';
      out_ += keys_[i];
      if (!children_[i].append(column.children[i], row, true)) out_ += "null";
    }
    out_ += '}';
  }

  void append_plain(const Column& column, std::uint64_t row) const {
    if (meaning_ == Meaning::text) {
      out_ += column.text(row);
      return;
    }
    if (meaning_ == Meaning::binary) return append_hex(std::as_bytes(std::span(column.text(row))));
    const auto stored =
        column.values.view().subspan(row * field_.record_bytes(), field_.record_bytes());
    if (meaning_ == Meaning::decimal) {
      out_ += decimal_text(column, field_, row);
    } else if (meaning_ == Meaning::other) {
      field_.format.starts_with("ti") ? append_interval(stored) : append_hex(stored);
    } else if (meaning_ != Meaning::number) {
      append_time(integer_in(stored));
    } else if (field_.type == Scalar::boolean) {
      out_ += stored[0] == std::byte{0} ? "false" : "true";
    } else {
      std::array<char, widest_number> text{};
      out_.append(text.data(), number_writer(field_.type)(text.data(), stored.data(), 1, ' ') - 1);
    }
  }

  static std::int64_t integer_in(std::span<const std::byte> stored) {
    std::int64_t number = 0;
    std::memcpy(&number, stored.data(), stored.size());
    return stored.size() == 4 ? static_cast<std::int32_t>(number) : number;
  }

  void append_hex(std::span<const std::byte> bytes) const {
    for (const std::byte byte : bytes) print("{:02x}", std::to_integer<unsigned>(byte));
  }

  /// It holds months, or days and milliseconds, or months, days and nanoseconds.
  void append_interval(std::span<const std::byte> stored) const {
    const bool is_full = stored.size() == 16;
    out_ += 'P';
    if (stored.size() != 8) print("{}M", integer_in(stored.first(4)));
    if (stored.size() == 4) return;
    print("{}DT", integer_in(stored.subspan(is_full ? 4 : 0, 4)));
    append_seconds(integer_in(stored.last(stored.size() / 2)), is_full ? 1'000'000'000 : 1000);
    out_ += 'S';
  }

  void append_fraction(std::uint64_t ticks, std::uint64_t per_second) const {
    if (ticks == 0) return;
    const std::size_t point = out_.size();
    print("{}", per_second + ticks);
    out_[point] = '.';
    while (out_.ends_with("000")) out_.resize(out_.size() - 3);
  }

  void append_seconds(std::int64_t ticks, std::uint64_t per_second) const {
    const auto bits = static_cast<std::uint64_t>(ticks);
    const std::uint64_t size = ticks < 0 ? 0 - bits : bits;
    print("{}{}", ticks < 0 ? "-" : "", size / per_second);
    append_fraction(size % per_second, per_second);
  }

  void append_date(std::int64_t days) const {
    // The calendar repeats every 400 years, and std::chrono counts only 32,767.
    constexpr std::int64_t cycle = 146'097;
    const std::int64_t cycles = floor_quotient(days, cycle);
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(days - cycles * cycle))};
    print("{:04}-{:02}-{:02}", int{date.year()} + 400 * cycles, unsigned{date.month()},
          unsigned{date.day()});
  }

  void append_time(std::int64_t ticks) const {
    constexpr std::int64_t day = 86'400;
    const std::int64_t unit = ticks_of(field_);
    if (meaning_ == Meaning::duration) return append_seconds(ticks, unit);
    if (meaning_ == Meaning::date) return append_date(floor_quotient(ticks, unit));
    const std::int64_t seconds = floor_quotient(ticks, unit);
    if (meaning_ == Meaning::timestamp) {
      append_date(floor_quotient(seconds, day));
      out_ += 'T';
    }
    const std::int64_t in_day = (seconds % day + day) % day;
    print("{:02}:{:02}:{:02}", in_day / 3600, in_day / 60 % 60, in_day % 60);
    append_fraction((ticks % unit + unit) % unit, unit);
    // With a zone, Arrow counts in UTC.
    if (meaning_ == Meaning::timestamp && !field_.format.ends_with(':')) out_ += 'Z';
  }

  const Field& field_;
  std::string& out_;
  bool is_strict_json_;
  Meaning meaning_ = meaning_of(field_);
  std::vector<std::string> keys_;
  std::vector<ValuePrinter> children_;
};

/// Makes lists of the rows of an output that has several values in each.
void nest_values(Field& field, Column& column, std::uint64_t rows) {
  if (!field.format.empty() || field.is_text || field.values == 1) return;
  std::vector<LineSpan> spans(rows);
  for (std::uint32_t start = 0; LineSpan & span : spans) {
    span = {start, static_cast<std::uint32_t>(field.values)};
    start += span.length;
  }
  column = {.spans = Bytes::owning(std::move(spans)),
            .valid = column.valid,
            .nesting = Nesting::list,
            .children = {{field.type, 1, column.values}}};
  field = {.name = field.name, .nesting = Nesting::list, .children = {{.type = field.type}}};
}

}  // namespace

std::string json_lines(const RecordBatch& batch, const std::vector<Field>& fields) {
  Field record{.nesting = Nesting::record, .children = fields};
  Column rows{.nesting = Nesting::record, .children = batch.columns};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    nest_values(record.children[i], rows.children[i], batch.rows);
  }
  std::string text;
  const ValuePrinter printer(record, text, true);
  for (std::uint64_t row = 0; row < batch.rows; ++row) {
    printer.append(rows, row);
    text += '\n';
  }
  return text;
}

PutNumbers number_writer(Scalar type) {
  return visit_scalar(type, [](auto zero) -> PutNumbers { return put_numbers<decltype(zero)>; });
}

Column column_as_text(const Column& column, const Field& field) {
  if (meaning_of(field) == Meaning::text)
    return field.nesting == Nesting::dictionary ? decode(column) : column;
  std::string text;
  const ValuePrinter printer(field, text);
  std::vector<LineSpan> spans(rows_in(column));
  std::vector<std::uint8_t> valid(spans.size());
  for (std::uint64_t row = 0; row < spans.size(); ++row) {
    const std::size_t start = text.size();
    valid[row] = printer.append(column, row) ? 1 : 0;
    spans[row] = {static_cast<std::uint32_t>(start),
                  static_cast<std::uint32_t>(text.size() - start)};
  }
  return {.values = Bytes::owning(std::move(text)),
          .spans = Bytes::owning(std::move(spans)),
          .valid = Bytes::owning(std::move(valid))};
}

}  // namespace clyoke::io
