#include "cli/flags.h"

// Its patterns would be compiled at every start, and overflow the stack on a long argument.
#define CXXOPTS_NO_REGEX

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cxxopts.hpp>

#include "cli/process.h"

namespace clyoke::cli {

namespace {

std::string in_house_style(std::string message) {
  for (const std::string_view quote : {"\u2018", "\u2019"}) {
    while (message.find(quote) != std::string::npos)
      message.replace(message.find(quote), quote.size(), "'");
  }
  message.front() = static_cast<char>(std::tolower(message.front()));
  return message;
}

/// Splits a word such as -DN=4 in two, since the parser allows only letters after a short flag.
std::vector<std::string> with_values_apart(Arguments arguments, const std::vector<Flag>& flags) {
  const auto takes_value = [&](const std::string& word) {
    return std::ranges::any_of(flags, [&](const Flag& flag) {
      const bool is_short =
          word.size() == 2 && word[0] == '-' && flag.names.starts_with(word.substr(1) + ",");
      return !flag.value_name.empty() && (is_short || word == "--" + flag.long_name());
    });
  };
  std::vector<std::string> words;
  bool is_value = false;
  bool has_flags_left = true;
  for (const std::string word : arguments) {
    const bool may_be_flag = has_flags_left && !is_value;
    if (may_be_flag && word.size() > 2 && takes_value(word.substr(0, 2))) {
      words.insert(words.end(), {word.substr(0, 2), word.substr(2)});
    } else {
      words.push_back(word);
    }
    is_value = may_be_flag && takes_value(word);
    if (may_be_flag && word == "--") has_flags_left = false;
  }
  return words;
}

}  // namespace

Flags::Flags(Arguments arguments, const std::string& usage, const std::string& about,
             const std::vector<std::vector<Flag>>& groups) {
  std::vector<Flag> flags;
  for (const auto& group : groups) flags.insert(flags.end(), group.begin(), group.end());
  const std::string command = fmt::format("clyoke {}", arguments.front());
  usage_ = fmt::format("{} {}", command, usage);
  cxxopts::Options options(command, about + "\n");
  options.custom_help(usage).set_width(100);
  for (const Flag& flag : flags) {
    if (flag.value_name.empty()) {
      options.add_options()(flag.names, flag.about);
    } else {
      options.add_options()(flag.names, flag.about, cxxopts::value<std::string>(), flag.value_name);
    }
  }
  options.add_options()("h,help", "show this help");
  help_ = options.help();
  const std::vector<std::string> words = with_values_apart(arguments, flags);
  std::vector<const char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), &std::string::c_str);
  try {
    const auto parsed = options.parse(static_cast<int>(pointers.size()), pointers.data());
    for (const auto& given : parsed.arguments()) values_[given.key()].push_back(given.value());
    words_ = parsed.unmatched();
  } catch (const cxxopts::exceptions::exception& error) {
    const bool may_mean_parameter =
        usage.find("NAME=VALUE") != std::string::npos &&
        dynamic_cast<const cxxopts::exceptions::no_such_option*>(&error) != nullptr;
    refuse("{}; see '{} --help'{}", in_house_style(error.what()), command,
           may_mean_parameter ? ". A job's parameter is given as NAME=VALUE" : "");
  }
  // The parser lets --header=false through, and `has` would take that for a yes.
  for (const Flag& flag : flags) {
    const std::string name = flag.long_name();
    if (flag.value_name.empty() && has(name) && text(name) != "true")
      refuse("--{} takes no value", name);
  }
}

std::string Flags::text(const std::string& name) const {
  return has(name) ? values_.at(name).back() : "";
}

std::vector<std::string> Flags::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

std::optional<std::uint64_t> Flags::count(const std::string& name, std::uint64_t most) const {
  if (!has(name)) return std::nullopt;
  const std::string given = text(name);
  std::uint64_t number = 0;
  const auto [end, status] = std::from_chars(given.data(), given.data() + given.size(), number);
  if (status != std::errc() || end != given.data() + given.size() || number < 1 || number > most) {
    refuse("--{} takes a whole number from 1 to {}, not '{}'", name, most, given);
  }
  return number;
}

std::optional<double> Flags::real(const std::string& name, bool may_be_zero) const {
  if (!has(name)) return std::nullopt;
  const std::string given = text(name);
  double number = 0;
  const auto [end, status] = std::from_chars(given.data(), given.data() + given.size(), number);
  if (status != std::errc() || end != given.data() + given.size() || !std::isfinite(number) ||
      number < 0 || (number == 0 && !may_be_zero)) {
    refuse("--{} takes a number {}, not '{}'", name, may_be_zero ? "from 0 up" : "above 0", given);
  }
  return number;
}

void Flags::expect_words(std::size_t least, std::size_t most) const {
  if (words_.size() >= least && words_.size() <= most) return;
  const std::string problem = words_.size() < least
                                  ? "an argument is missing"
                                  : fmt::format("'{}' is one argument too many", words_[most]);
  refuse("{}; usage: {}", problem, usage_);
}

void Flags::help_or_expect_words(std::size_t least, std::size_t most) const {
  if (!has("help")) return expect_words(least, most);
  fmt::print("{}", help_);
  exit_now(0);
}

}  // namespace clyoke::cli
