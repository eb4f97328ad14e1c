#include "job/scope.h"

#include "job/messages.h"

namespace clyoke::job {

void Scope::set(const std::string& name, Value value) {
  values_.insert_or_assign(name, Entry{std::move(value)});
}

void Scope::set(const std::string& name, const std::byte* bytes, Scalar type) {
  values_.insert_or_assign(name, Entry{decode(bytes, type), type});
}

const Value* Scope::find(std::string_view name) const {
  if (const auto found = values_.find(name); found != values_.end()) return &found->second.value;
  return parent_ != nullptr ? parent_->find(name) : nullptr;
}

std::optional<Scalar> Scope::buffer_type(std::string_view name) const {
  if (const auto found = values_.find(name); found != values_.end())
    return found->second.buffer_type;
  return parent_ != nullptr ? parent_->buffer_type(name) : std::nullopt;
}

std::vector<std::string> Scope::names() const {
  Words names = parent_ != nullptr ? parent_->names() : Words{};
  for (const auto& [name, value] : values_) {
    if (parent_ == nullptr || parent_->find(name) == nullptr) names.push_back(name);
  }
  return names;
}

std::string fill_in(std::string_view pattern, const Scope& scope, std::string_view origin) {
  std::string text;
  std::string_view rest = pattern;
  while (has_placeholder(rest)) {
    const std::size_t open = rest.find('{');
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) fail_at(origin, "a '}}' is missing in \"{}\"", pattern);
    const std::string_view name = rest.substr(open + 1, close - open - 1);
    const Value* value = scope.find(name);
    if (value == nullptr) {
      fail_at(origin, "unknown parameter '{}' in \"{}\"{}", name, pattern,
              suggestion(name, scope.names()));
    }
    text.append(rest.substr(0, open)).append(to_text(*value));
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

}  // namespace clyoke::job
