#include "run/resident/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <set>

#include "clyoke/error.h"
#include "run/destinations.h"

namespace clyoke::run {
namespace {

constexpr std::size_t most_members = 100'000;

[[noreturn]] void refuse_sweep(const std::string& name, const std::string& problem) {
  throw Error(ErrorKind::arguments, fmt::format("--sweep {}: {}", name, problem));
}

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
  double number = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_number = status == std::errc() && end == text.data() + text.size();
  return is_number && std::isfinite(number) ? std::optional(number) : std::nullopt;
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

std::vector<std::string> values_in_text(const std::string& name, const std::string& text) {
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

}  // namespace

Sweep::Sweep(const RunOptions& options) : options_(options) {
  std::set<std::string> given;
  for (const auto& [name, value] : options.values) given.insert(name);
  for (const auto& [name, text] : options.sweep) {
    if (!given.insert(name).second) refuse_sweep(name, "that name is given twice");
    axes_.push_back({name, values_in_text(name, text)});
    size_ *= axes_.back().values.size();
    if (size_ > most_members) {
      refuse_sweep(name,
                   fmt::format("that makes {} members; the limit is {}", size_, most_members));
    }
  }
  if (is_single_run()) return;
  const Output* output = options.outputs.size() == 1 ? options.outputs.data() : nullptr;
  if (output == nullptr || !output->name.empty() || !names_folder(output->path)) {
    throw Error(ErrorKind::arguments, "a sweep makes a folder for each member: give one -o DIR/");
  }
  options_.sweep.clear();
}

std::vector<std::pair<std::string, std::string>> Sweep::values_of(std::size_t member) const {
  std::vector<std::pair<std::string, std::string>> values;
  std::size_t stride = size_;
  for (const Axis& axis : axes_) {
    stride /= axis.values.size();
    values.emplace_back(axis.name, axis.values[member / stride % axis.values.size()]);
  }
  return values;
}

RunOptions Sweep::options_of(std::size_t member) const {
  RunOptions options = options_;
  if (is_single_run()) return options;
  std::ranges::move(values_of(member), std::back_inserter(options.values));
  options.outputs[0].path = std::filesystem::path(options.outputs[0].path) / name_of(member) / "";
  return options;
}

std::string Sweep::name_of(std::size_t member) const {
  return fmt::format("{:0{}}", member, std::to_string(size_ - 1).size());
}

std::string Sweep::list_path() const {
  return std::filesystem::path(options_.outputs[0].path) / "members.tsv";
}

std::string Sweep::list() const {
  std::string text = "member";
  for (const Axis& axis : axes_) text += '\t' + axis.name;
  for (std::size_t member = 0; member < size_; ++member) {
    text += '\n' + name_of(member);
    for (const auto& [name, value] : values_of(member)) text += '\t' + value;
  }
  return text + '\n';
}

}  // namespace clyoke::run
