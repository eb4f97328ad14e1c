#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace clyoke::cli {

struct Flag {
  /// "long" or "s,long".
  std::string names;
  /// What help calls its value. Empty if it takes none.
  std::string value_name;
  std::string about;

  std::string long_name() const { return names.substr(names.find(',') + 1); }
};

/// A command's arguments, read against its flags. Every command also has `--help`.
class Flags {
 public:
  /// `usage` follows "clyoke COMMAND" in the help. Throws ErrorKind::arguments.
  Flags(Arguments arguments, const std::string& usage, const std::string& about,
        const std::vector<Flag>& flags);

  bool has(const std::string& name) const { return values_.contains(name); }
  /// The last value given, or "".
  std::string text(const std::string& name) const;
  std::vector<std::string> all(const std::string& name) const;
  /// A whole number from 1 to `most`.
  std::optional<std::uint64_t> count(const std::string& name, std::uint64_t most) const;

  /// A finite number above 0.
  std::optional<double> positive(const std::string& name) const;
  std::optional<double> non_negative(const std::string& name) const;

  /// What is neither a flag nor a flag's value.
  const std::vector<std::string>& words() const { return words_; }
  /// Throws, showing the usage, unless there are that many words.
  void expect_words(std::size_t least, std::size_t most = SIZE_MAX) const;

  /// Prints the help if it was asked for, and says whether it was.
  bool show_help() const;

 private:
  std::optional<double> real(const std::string& name, bool may_be_zero) const;

  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> words_;
  std::string usage_;
  std::string help_;
};

}  // namespace clyoke::cli
