#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/commands.h"
#include "clyoke/error.h"

namespace clyoke::cli {

struct Flag {
  /// "long" or "s,long".
  std::string names;
  /// What help calls its value. Empty if it takes none.
  std::string value_name;
  std::string about;

  std::string long_name() const { return names.substr(names.find(',') + 1); }
};

/// Throws ErrorKind::arguments.
template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  throw Error(ErrorKind::arguments, fmt::format(format, std::forward<Values>(values)...));
}

/// A command's arguments, read against its flags. Every command also has `--help`.
class Flags {
 public:
  /// `usage` follows "clyoke COMMAND" in the help. Throws ErrorKind::arguments.
  Flags(Arguments arguments, const std::string& usage, const std::string& about,
        const std::vector<std::vector<Flag>>& groups = {});

  bool has(const std::string& name) const { return values_.contains(name); }
  /// The last value given, or "".
  std::string text(const std::string& name) const;
  std::vector<std::string> all(const std::string& name) const;
  /// A whole number from 1 to `most`.
  std::optional<std::uint64_t> count(const std::string& name, std::uint64_t most) const;

  /// A finite number above 0.
  std::optional<double> positive(const std::string& name) const { return real(name, false); }
  std::optional<double> non_negative(const std::string& name) const { return real(name, true); }

  /// What is neither a flag nor a flag's value.
  const std::vector<std::string>& words() const { return words_; }
  /// Throws, showing the usage, unless there are that many words.
  void expect_words(std::size_t least, std::size_t most = SIZE_MAX) const;

  /// The same, but if help was asked for, it prints that and ends the process.
  void help_or_expect_words(std::size_t least, std::size_t most = SIZE_MAX) const;

 private:
  std::optional<double> real(const std::string& name, bool may_be_zero) const;

  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> words_;
  std::string usage_;
  std::string help_;
};

}  // namespace clyoke::cli
