#include "job/value.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "job/messages.h"

namespace clyoke::job {
namespace {

template <class Number, class... Base>
std::optional<Number> parse_whole_text(std::string_view text, Base... base) {
  Number number{};
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, number, base...);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return number;
}

template <class Visitor>
auto visit_number(const Value& value, Visitor visitor) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return visitor(*number);
  if (const auto* number = std::get_if<std::uint64_t>(&value)) return visitor(*number);
  return visitor(std::get<double>(value));
}

Value unsigned_value(std::uint64_t number) {
  if (std::in_range<std::int64_t>(number)) return static_cast<std::int64_t>(number);
  return number;
}

template <class Number>
std::optional<Number> narrowed(const Value& value) {
  if constexpr (std::is_integral_v<Number>) {
    const auto* real = std::get_if<double>(&value);
    return visit_number(real ? simplest_value(*real) : value, [](auto number) {
      if constexpr (std::is_integral_v<decltype(number)>) {
        if (std::in_range<Number>(number)) return std::optional(static_cast<Number>(number));
      }
      return std::optional<Number>();
    });
  } else {
    const double wide = to_double(value);
    const auto narrow = static_cast<Number>(wide);
    if (std::isfinite(wide) && std::isinf(static_cast<double>(narrow))) return std::nullopt;
    return narrow;
  }
}

std::string_view misfit_reason(const Value& value, Scalar type) {
  if (is_word(value)) return "is not a number";
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || is_float(type)) return "is out of its range";
  if (*real != std::floor(*real)) return "is not a whole number";
  return std::abs(*real) < exact_integer_limit ? "is out of its range" : "is not exact beyond 2^53";
}

}  // namespace

std::optional<Value> parse_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('-')) return std::nullopt;
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (const auto size = parse_whole_text<std::uint64_t>(text.substr(hex ? 2 : 0), hex ? 16 : 10)) {
    if (!negative) return unsigned_value(*size);
    if (*size <= std::uint64_t{1} << 63) return static_cast<std::int64_t>(0 - *size);
  }
  if (const auto real = parse_whole_text<double>(text)) return negative ? -*real : *real;
  return std::nullopt;
}

Value choice_value(const std::string& choice) {
  const auto number = parse_number(choice);
  // "007" must stay as it is for the sake of `{parameter}`, and "inf" is more likely a word.
  if (number && std::isfinite(to_double(*number)) && to_text(*number) == choice) return *number;
  return choice;
}

double to_double(const Value& value) {
  return visit_number(value, [](auto number) { return static_cast<double>(number); });
}

Value simplest_value(double number) {
  if (std::abs(number) < exact_integer_limit && number == std::floor(number)) {
    return static_cast<std::int64_t>(number);
  }
  return number;
}

bool at_most(const Value& a, const Value& b) {
  const auto widened = [](auto number) { return static_cast<long double>(number); };
  return visit_number(a, widened) <= visit_number(b, widened);
}

std::vector<std::byte> encode(const Value& value, Scalar type, std::string_view what) {
  return visit_scalar(type, [&]<class Number>(Number) {
    const auto number = is_word(value) ? std::nullopt : narrowed<Number>(value);
    if (!number || (type == Scalar::boolean && to_double(value) > 1)) {
      fail_as(ErrorKind::arguments, "{} has type {}, and {} does not fit: it {}", what,
              name_of(type), to_text(value), misfit_reason(value, type));
    }
    std::vector<std::byte> bytes(sizeof(Number));
    std::memcpy(bytes.data(), &*number, sizeof(Number));
    return bytes;
  });
}

Value decode(const std::byte* bytes, Scalar type) {
  return visit_scalar(type, [&]<class Number>(Number number) -> Value {
    std::memcpy(&number, bytes, sizeof number);
    if constexpr (std::is_same_v<Number, std::uint64_t>) {
      return unsigned_value(number);
    } else if constexpr (std::is_integral_v<Number>) {
      return static_cast<std::int64_t>(number);
    } else {
      return static_cast<double>(number);
    }
  });
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string real_text(double number) {
  const std::string text = to_text(number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

void Scope::set(const std::string& name, Value value) {
  values_.insert_or_assign(name, Entry{std::move(value)});
}

void Scope::set(const std::string& name, const std::byte* bytes, Scalar type) {
  values_.insert_or_assign(name, Entry{decode(bytes, type), type});
}

const Value* Scope::find(std::string_view name) const {
  if (const auto found = values_.find(name); found != values_.end()) return &found->second.value;
  return parent_ != nullptr ? parent_->find(name) : nullptr;
}

std::optional<Scalar> Scope::buffer_type(std::string_view name) const {
  if (const auto found = values_.find(name); found != values_.end())
    return found->second.buffer_type;
  return parent_ != nullptr ? parent_->buffer_type(name) : std::nullopt;
}

std::vector<std::string> Scope::names() const {
  Words names = parent_ != nullptr ? parent_->names() : Words{};
  for (const auto& [name, value] : values_) {
    if (parent_ == nullptr || parent_->find(name) == nullptr) names.push_back(name);
  }
  return names;
}

std::string fill_in(std::string_view pattern, const Scope& scope, std::string_view origin) {
  std::string text;
  std::string_view rest = pattern;
  while (has_placeholder(rest)) {
    const std::size_t open = rest.find('{');
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) fail_at(origin, "a '}}' is missing in \"{}\"", pattern);
    const std::string_view name = rest.substr(open + 1, close - open - 1);
    const Value* value = scope.find(name);
    if (value == nullptr) {
      fail_at(origin, "unknown parameter '{}' in \"{}\"{}", name, pattern,
              suggestion(name, scope.names()));
    }
    text.append(rest.substr(0, open)).append(to_text(*value));
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

}  // namespace clyoke::job
