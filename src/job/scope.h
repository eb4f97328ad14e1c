#pragma once

#include <functional>
#include <map>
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
  const Value* find(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  const Scope* parent_ = nullptr;
  std::map<std::string, Value, std::less<>> values_;
};

}  // namespace clyoke::job
