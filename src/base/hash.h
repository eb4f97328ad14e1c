#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

namespace clyoke {

/// A 128-bit hash (XXH3) of a sequence of values, wide enough to stand for them. It is the same in
/// every process. Each value is hashed apart from its neighbours, so "a", "bc" is not "ab", "c".
class Hash {
 public:
  /// Takes numbers, text, bytes, other hashes, and pairs, variants and ranges of those.
  template <class... Values>
  Hash& add(const Values&... values) {
    (add_one(values), ...);
    return *this;
  }

  std::string hex() const;
  std::strong_ordering operator<=>(const Hash&) const = default;

 private:
  void add_bytes(std::span<const std::byte> bytes);

  template <class Value>
  void add_one(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value> ||
                  std::is_same_v<Value, Hash>) {
      add_bytes(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      add_bytes(std::as_bytes(std::span<const char>(std::string_view(value))));
    } else if constexpr (std::is_convertible_v<Value, std::span<const std::byte>>) {
      add_bytes(value);
    } else if constexpr (requires { value.second; }) {
      add(value.first, value.second);
    } else if constexpr (requires { value.index(); }) {
      std::visit([this, &value](const auto& held) { this->add(value.index(), held); }, value);
    } else {
      add(value.size());
      for (const auto& element : value) add(element);
    }
  }

  std::uint64_t high_ = 0;
  std::uint64_t low_ = 0;
};

/// What a cache files something under: the hash of all that it depends on. Each cache has a `Tag`
/// of its own, so that it cannot be given another's key.
template <class Tag>
struct Key {
  Hash hash;

  template <class... Values>
  static Key of(const Values&... values) {
    return {Hash().add(values...)};
  }
  std::strong_ordering operator<=>(const Key&) const = default;
};

}  // namespace clyoke
