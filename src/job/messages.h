#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "clyoke/error.h"

namespace clyoke::job {

using Words = std::vector<std::string>;

inline bool contains(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// What `function` makes of each item, in order.
template <class Items, class Function>
auto transformed(const Items& items, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

template <class Item>
Words names_of(const std::vector<Item>& items) {
  return transformed(items, &Item::name);
}

/// The item with that `name`, or null.
template <class Item>
const Item* find_named(const std::vector<Item>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

/// "a, b, c".
std::string listed(const Words& words);

/// "'name' (about)", or "'name'" alone.
std::string described(const std::string& name, const std::string& about);

/// "; did you mean 'x'?" if one of `valid` is close to `word`, or else nothing.
std::string nearest_spelling(std::string_view word, const Words& valid);

/// The nearest spelling, or else a list of what is valid. It ends a message.
std::string suggestion(std::string_view word, const Words& valid);

/// The index of `word` among `valid`, which are called `what`. Throws as `fail_at` does.
std::size_t index_among(const Words& valid, std::string_view word, std::string_view what,
                        std::string_view origin);

/// Throws ErrorKind::job for what was written at `origin`.
template <class... Values>
[[noreturn]] void fail_at(std::string_view origin, fmt::format_string<Values...> format,
                          Values&&... values) {
  throw Error(ErrorKind::job,
              std::string(origin) + ": " + fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
[[noreturn]] void fail_as(ErrorKind kind, fmt::format_string<Values...> format,
                          Values&&... values) {
  throw Error(kind, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace clyoke::job
