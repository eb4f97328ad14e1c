#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/value.h"

namespace clyoke::job {

/// The names that expressions see. Lookups fall back on the parent, which must outlive this.
class Scope {
 public:
  Scope() = default;
  explicit Scope(const Scope* parent) : parent_(parent) {}

  void set(const std::string& name, Value value);
  /// Sets a value from a buffer, which keeps its type in conditions.
  void set(const std::string& name, const std::byte* bytes, Scalar type);
  const Value* find(std::string_view name) const;
  std::optional<Scalar> buffer_type(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  struct Entry {
    Value value;
    std::optional<Scalar> buffer_type;
  };

  const Scope* parent_ = nullptr;
  std::map<std::string, Entry, std::less<>> values_;
};

inline bool has_placeholder(std::string_view pattern) {
  return pattern.find('{') != std::string_view::npos;
}

/// `pattern` with each `{name}` replaced by its value.
std::string fill_in(std::string_view pattern, const Scope& scope, std::string_view origin);

}  // namespace clyoke::job
