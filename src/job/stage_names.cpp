#include "job/stage_names.h"

#include "job/buffer_kinds.h"
#include "job/built_ins.h"

namespace clyoke::job {

StageNames::StageNames(const Plan& plan, Stage stage, const Scope& scope)
    : plan_(plan), stage_(stage), scope_(scope) {
  const Spec& spec = *plan.spec;
  for (const auto& parameter : spec.parameters) numbers_[parameter.name] = {.is_built_in = false};
  for (const auto& tuning : spec.tuning) numbers_[tuning.name] = {.is_built_in = false};
  add_built_ins();
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) add_buffer(i);
}

std::string StageNames::refusal_per_chunk(const std::string& name) const {
  if (stage_ == Stage::run) return "";
  return fmt::format("'{}' belongs to a chunk, and [[setup]] runs before the first", name);
}

void StageNames::add_built_ins() {
  const auto add_changing = [&](const char* name, std::string refusal) {
    if (!has_built_in(*plan_.spec, name)) {
      refusal = "declare it in [params], since " + where_built_in(name);
    }
    // Where the built-in does not exist, a one-value buffer may have its name.
    if (!refusal.empty() && plan_.find_buffer(name)) return;
    numbers_.emplace(name, Number{.is_fixed = false, .refusal = std::move(refusal)});
  };
  numbers_.emplace("device_units", Number{});
  numbers_.emplace("device_lanes", Number{});
  add_changing("count", refusal_per_chunk("count"));
  // A parameter may have made the type `lines`.
  const bool reads_lines = std::ranges::any_of(plan_.buffers, [](const Buffer& buffer) {
    return buffer.role() == Role::input && buffer.content == Content::lines;
  });
  add_changing("first", reads_lines ? where_built_in("first") : refusal_per_chunk("first"));
  add_changing("step", stage_ == Stage::setup ? "[[setup]] runs before the first 'step'" : "");
  if (plan_.is_stream()) record_counts_.emplace_back("count");
}

void StageNames::add_buffer(std::size_t index) {
  const Buffer& buffer = plan_.buffers[index];
  for (const NamedPart& part : parts_of(*buffer.spec, buffer.content)) {
    parts_[part.name] = {index, part.part};
  }
  for (const auto& [name, is_per_chunk] : facts_of(*buffer.spec, buffer.content)) {
    numbers_.emplace(name, Number{.is_fixed = !is_per_chunk,
                                  .refusal = is_per_chunk ? refusal_per_chunk(name) : ""});
  }
  if (buffer.is_cut()) record_counts_.push_back(buffer.name() + "_count");
  numbers_.emplace(buffer.name(), Number{false, false, refusal_as_number(buffer)});
}

std::string StageNames::refusal_as_number(const Buffer& buffer) const {
  const auto may_be_one = [&](const Expression& size) {
    return size.is_known(scope_) && size.size(scope_) == 1;
  };
  if (buffer.role() == Role::scratch && !plan_.spec->setup.empty() &&
      buffer.content == Content::numbers && buffer.type.lanes == 1 &&
      std::ranges::all_of(buffer.spec->shape, may_be_one)) {
    return "";
  }
  return fmt::format("'{}' is a buffer, which a kernel takes as a global pointer", buffer.name());
}

const StageNames::Number* StageNames::find_number(const std::string& name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? nullptr : &found->second;
}

std::optional<BufferPart> StageNames::find_part(const std::string& name) const {
  const auto found = parts_.find(name);
  if (found == parts_.end()) return std::nullopt;
  return found->second;
}

Words StageNames::number_names() const {
  Words names;
  for (const auto& [name, number] : numbers_) {
    if (number.refusal.empty()) names.push_back(name);
  }
  return names;
}

Words StageNames::part_names() const {
  Words names;
  for (const auto& [name, part] : parts_) names.push_back(name);
  return names;
}

void StageNames::check(const Expression& expression) const {
  for (const std::string& name : expression.names()) {
    const Number* number = find_number(name);
    if (number == nullptr) {
      expression.fail(fmt::format("unknown name '{}'{}", name, suggestion(name, number_names())));
    }
    if (!number->refusal.empty()) expression.fail(number->refusal);
  }
}

bool StageNames::is_fixed(const Expression& expression) const {
  return expression.is_known(scope_) && std::ranges::all_of(expression.names(), [&](auto& name) {
           const Number* number = find_number(name);
           return number != nullptr && number->is_fixed;
         });
}

bool StageNames::follows_chunk(const Expression& expression) const {
  return std::ranges::any_of(record_counts_, [&](auto& name) { return expression.reads(name); });
}

}  // namespace clyoke::job
