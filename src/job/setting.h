#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "job/expression.h"
#include "job/messages.h"

namespace clyoke::job {

/// A TOML value that knows where it was written. Its accessors throw ErrorKind::job, saying where.
struct Setting {
  enum class Kind : std::uint8_t { text, integer, real, boolean, list, map };

  Kind kind = Kind::map;
  /// The items of a list have the list's key.
  std::string key;
  std::string origin;
  /// A string, or a number or boolean as an expression spells it.
  std::string text;
  /// In the order of the file.
  std::vector<Setting> children;

  const Setting* find(std::string_view child) const;
  const Setting& require(std::string_view child) const;
  /// Checks that this is a map with no other keys.
  void allow_only(const Words& keys) const;

  const std::string& as_text() const;
  std::int64_t as_integer() const;
  Expression as_expression() const;
  /// The index of its text among `words`, which are called `what`.
  std::size_t as_one_of(const Words& words, std::string_view what) const;
  /// The items of a list. Anything else is a list of itself.
  std::span<const Setting> items() const;

  /// These read the child `child`, and give nothing if it is absent.
  std::string text_of(std::string_view child) const;
  bool flag_of(std::string_view child) const;
  std::optional<Expression> expression_of(std::string_view child) const;
  std::vector<Expression> expressions_of(std::string_view child) const;
  Words texts_of(std::string_view child) const;
  std::span<const Setting> items_of(std::string_view child) const;
  std::span<const Setting> entries_of(std::string_view child) const;
};

Setting parse_toml(std::string_view text, const std::string& file_name);

}  // namespace clyoke::job
