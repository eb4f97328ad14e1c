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

}  // namespace clyoke::job
