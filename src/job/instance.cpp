#include "job/instance.h"

#include "job/buffer_files.h"
#include "job/messages.h"
#include "job/parameters.h"
#include "job/placeholders.h"

namespace clyoke::job {
namespace {

constexpr std::uint64_t largest_struct = std::uint64_t{1} << 20;

void apply_named_value(Instance& instance, const std::string& name, const std::string& text) {
  const Spec& spec = *instance.spec;
  const auto tuning = std::ranges::find(spec.tuning, name, &TuningSpec::name);
  if (const ParameterSpec* parameter = spec.find_parameter(name)) {
    instance.parameters.set(name, parse_parameter(*parameter, text));
  } else if (tuning != spec.tuning.end()) {
    instance.pinned_tuning[name] = parse_tuning(*tuning, text);
  } else if (const auto buffer = instance.find_buffer(name)) {
    name_file(instance.buffers[*buffer], text);
  } else {
    Words valid = names_of(spec.parameters);
    for (const Buffer& candidate : instance.buffers) {
      if (accepts_file(candidate)) valid.push_back(candidate.name());
    }
    for (const TuningSpec& candidate : spec.tuning) valid.push_back(candidate.name);
    fail_as(ErrorKind::arguments, "{} has no parameter or buffer '{}'{}", spec.name, name,
            suggestion(name, valid));
  }
}

void resolve_type(Buffer& buffer, const Scope& parameters) {
  const BufferSpec& spec = *buffer.spec;
  const std::string type = fill_in(spec.type, parameters, spec.origin);
  buffer.content = content_of(spec, type);
  buffer.type = vector_type_named(type).value_or(VectorType{});
  buffer.element_size = buffer.type.size();
  if (spec.struct_size) {
    buffer.element_size = spec.struct_size->size(parameters);
    if (buffer.element_size == 0 || buffer.element_size > largest_struct) {
      spec.struct_size->fail(fmt::format("a struct has 1 to {} bytes", largest_struct));
    }
  }
  if (spec.direction.empty()) return;
  buffer.direction =
      direction_named(is_direction_expression(spec.direction)
                          ? to_text(Expression(spec.direction, spec.origin).evaluate(parameters))
                          : fill_in(spec.direction, parameters, spec.origin),
                      spec.origin);
}

void check_inputs_go_in_step(const Instance& instance) {
  const Buffer* first = nullptr;
  for (const Buffer& buffer : instance.buffers) {
    if (buffer.role() != Role::input) continue;
    if (first == nullptr) {
      first = &buffer;
    } else if (first->content == Content::lines || buffer.content == Content::lines) {
      fail_at(buffer.spec->origin,
              "the inputs '{}' and '{}' cannot be cut in step, since lines must be a job's only "
              "input; make one of them a table{}",
              first->name(), buffer.name(),
              instance.spec->is_bare ? " by also taking its NAME_count" : "");
    }
  }
}

void check_swapped_types(const Instance& instance) {
  if (!instance.spec->loop) return;
  for (const auto& [one, other] : instance.spec->loop->swap) {
    const Buffer& a = instance.buffers[*instance.find_buffer(one)];
    const Buffer& b = instance.buffers[*instance.find_buffer(other)];
    if (a.type != b.type || a.element_size != b.element_size) {
      fail_at(b.spec->origin, "'{}' and '{}' are swapped, so they need the same type", one, other);
    }
  }
}

}  // namespace

std::optional<std::size_t> Instance::find_buffer(std::string_view name) const {
  const auto found = std::ranges::find(buffers, name, &Buffer::name);
  if (found == buffers.end()) return std::nullopt;
  return found - buffers.begin();
}

Instance instantiate(std::shared_ptr<const Spec> spec, const std::vector<std::string>& files,
                     const NamedValues& values) {
  Instance instance{.spec = std::move(spec)};
  for (const BufferSpec& buffer : instance.spec->buffers) instance.buffers.push_back({&buffer});
  for (const auto& [name, text] : values) apply_named_value(instance, name, text);
  check_parameters_are_given(*instance.spec, instance.parameters);
  feed_files(instance, files);
  settle_parameters(*instance.spec, instance.parameters);
  check_requirements(*instance.spec, instance.parameters);
  for (Buffer& buffer : instance.buffers) resolve_type(buffer, instance.parameters);
  check_inputs_go_in_step(instance);
  check_swapped_types(instance);
  return instance;
}

void check_requirements(const Spec& spec, const Scope& scope) {
  for (const auto& [that, message] : spec.requirements) {
    if (!that.is_known(scope) || that.holds(scope)) continue;
    fail_as(ErrorKind::arguments, "{}{}",
            message.empty() ? fmt::format("{} requires that {}", spec.name, that.text()) : message,
            that.names().empty() ? "" : fmt::format(" ({})", that.values_in(scope)));
  }
}

}  // namespace clyoke::job
