#include "job/option_text.h"

#include <charconv>
#include <cmath>

#include "job/messages.h"
#include "job/value.h"

namespace clyoke::job {
namespace {

std::vector<std::string> split_at(char separator, const std::string& text) {
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == separator) {
      items.emplace_back();
    } else if (letter != ' ' || !items.back().empty()) {
      items.back() += letter;
    }
  }
  return items;
}

std::optional<double> number_in(const std::string& text) {
  const auto number = parse_number(text);
  if (!number || !std::isfinite(to_double(*number))) return std::nullopt;
  return to_double(*number);
}

std::vector<std::string> evenly_spaced(const std::string& name, const std::string& text) {
  const std::vector<std::string> parts = split_at(':', text);
  const auto from = number_in(parts.front());
  const auto to = number_in(parts[1]);
  const double count = parts.size() == 3 ? number_in(parts[2]).value_or(0) : 0;
  if (!from || !to || count < 1 || count != std::floor(count)) {
    refuse_sweep(name, fmt::format("'{}' is not from:to:count", text));
  }
  if (count > most_members) refuse_sweep(name, fmt::format("at most {} members", most_members));
  std::vector<std::string> values;
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
    const double value = std::lerp(*from, *to, static_cast<double>(i) / std::max(count - 1, 1.0));
    // Rounding errors must not show: 0.3 is meant, not 0.30000000000000004, and 0, not 1e-17.
    const bool is_noise = std::abs(value) < 1e-15 * std::min(std::abs(*from), std::abs(*to));
    values.push_back(fmt::format("{:.15g}", is_noise ? 0 : value));
  }
  return values;
}

}  // namespace

void refuse_sweep(const std::string& name, const std::string& problem) {
  fail_as(ErrorKind::arguments, "--sweep {}: {}", name, problem);
}

std::vector<std::string> sweep_values(const std::string& name, const std::string& text) {
  const bool is_range = text.find(':') != std::string::npos && text.find(',') == std::string::npos;
  std::vector<std::string> values = is_range ? evenly_spaced(name, text) : split_at(',', text);
  for (const std::string& value : values) {
    if (value.empty()) refuse_sweep(name, "a value is empty");
    if (value.find_first_of("\t\r\n") != std::string::npos) {
      refuse_sweep(name, "a value holds a tab or a line end");
    }
  }
  return values;
}

std::optional<std::vector<std::uint64_t>> probe_index(std::string_view text) {
  if (text.empty()) return std::vector<std::uint64_t>{0};
  std::vector<std::uint64_t> index;
  while (text.starts_with(index.empty() ? '[' : ',')) {
    const auto [end, status] =
        std::from_chars(text.data() + 1, text.data() + text.size(), index.emplace_back());
    if (status != std::errc()) return std::nullopt;
    text.remove_prefix(end - text.data());
  }
  return text == "]" && !index.empty() ? std::optional(index) : std::nullopt;
}

}  // namespace clyoke::job
