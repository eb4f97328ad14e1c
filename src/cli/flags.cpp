#include "cli/flags.h"

// Its patterns would be compiled at every start, and overflow the stack on a long argument.
#define CXXOPTS_NO_REGEX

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
  try {
    const auto parsed = options.parse(static_cast<int>(arguments.size()), arguments.data());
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
