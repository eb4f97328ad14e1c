#include "job/instance.h"

#include "job/buffer_kinds.h"
#include "job/messages.h"
#include "job/parameters.h"
#include "job/placeholders.h"

namespace clyoke::job {
namespace {

constexpr std::uint64_t largest_struct = std::uint64_t{1} << 20;

bool accepts_file(const Buffer& buffer) {
  const Role role = buffer.role();
  return role == Role::input || role == Role::table || role == Role::state;
}

bool needs_file(const Buffer& buffer) {
  if (buffer.role() == Role::state) return buffer.spec->shape.empty();
  return accepts_file(buffer) && !buffer.spec->default_list;
}

void name_file(Buffer& buffer, const std::string& file) {
  const std::string& name = buffer.name();
  if (buffer.role() == Role::scratch) {
    fail_as(ErrorKind::arguments, "'{}' is scratch memory, which takes no file", name);
  }
  if (!accepts_file(buffer)) {
    fail_as(ErrorKind::arguments,
            "'{0}' is written by the job; to save it, use -o {0}={1}, and to read it from a file, "
            "make it an input, which a bare kernel does with const",
            name, file);
  }
  if (file.empty()) fail_as(ErrorKind::arguments, "{}= names no file", name);
  if (!buffer.files.empty() && buffer.role() != Role::input) {
    fail_as(ErrorKind::arguments, "the {} '{}' takes one file, but got {} and {}",
            role_name(buffer.role()), name, buffer.files.front(), file);
  }
  buffer.files.push_back(file);
}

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

template <class Predicate>
Buffer* first_buffer(Instance& instance, Predicate matches) {
  const auto found = std::ranges::find_if(instance.buffers, matches);
  return found == instance.buffers.end() ? nullptr : &*found;
}

void feed_files(Instance& instance, const Words& files) {
  Buffer* fed = first_buffer(instance, [](auto& it) { return needs_file(it) && it.files.empty(); });
  if (files.empty()) {
    const Buffer* first_input =
        first_buffer(instance, [](auto& it) { return it.role() == Role::input; });
    if (fed != nullptr && (fed == first_input || fed == first_buffer(instance, needs_file))) {
      fed->files = {"-"};
    }
    return;
  }
  if (const Buffer* named = first_buffer(instance, needs_file);
      fed == nullptr && named != nullptr) {
    fail_as(ErrorKind::arguments, "no buffer is left for '{}', since {}= names its file",
            files.front(), named->name());
  }
  if (fed == nullptr) {
    fed = first_buffer(instance, [](const Buffer& it) {
      return accepts_file(it) && !it.spec->fill && it.files.empty();
    });
  }
  if (fed == nullptr) {
    fail_as(ErrorKind::arguments, "{} reads no FILE, but got '{}'; values are given as NAME=VALUE",
            instance.spec->name, files.front());
  }
  for (const std::string& file : files) name_file(*fed, file);
}

std::string described(const std::string& name, const std::string& about) {
  return about.empty() ? fmt::format("'{}'", name) : fmt::format("'{}' ({})", name, about);
}

void check_everything_is_given(const Instance& instance) {
  for (const ParameterSpec& parameter : instance.spec->parameters) {
    if (parameter.default_value || instance.parameters.find(parameter.name) != nullptr) continue;
    fail_as(ErrorKind::arguments, "the parameter {} has no value; give it as {}=VALUE{}",
            described(parameter.name, parameter.about), parameter.name,
            parameter.choices.empty() ? "" : ", one of: " + listed(parameter.choices));
  }
  Words on_standard_input;
  for (const Buffer& buffer : instance.buffers) {
    if (needs_file(buffer) && buffer.files.empty()) {
      fail_as(ErrorKind::arguments, "the {} {} has no file; give it as {}=FILE",
              role_name(buffer.role()), described(buffer.name(), buffer.spec->about),
              buffer.name());
    }
    if (contains(buffer.files, "-")) on_standard_input.push_back(buffer.name());
  }
  if (on_standard_input.size() > 1) {
    fail_as(ErrorKind::arguments, "'{}' and '{}' cannot both read standard input",
            on_standard_input[0], on_standard_input[1]);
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
  feed_files(instance, files);
  check_everything_is_given(instance);
  settle_parameters(*instance.spec, instance.parameters);
  check_requirements(*instance.spec, instance.parameters);
  for (Buffer& buffer : instance.buffers) {
    resolve_type(buffer, instance.parameters);
    const auto& list = buffer.spec->default_list;
    if (list && buffer.files.empty()) buffer.files = {*list};
  }
  check_inputs_go_in_step(instance);
  check_swapped_types(instance);
  return instance;
}

void check_requirements(const Spec& spec, const Scope& scope) {
  for (const auto& [that, message] : spec.requirements) {
    if (!that.is_known(scope) || that.holds(scope)) continue;
    Words values;
    for (const std::string& name : that.names()) {
      values.push_back(fmt::format("{} = {}", name, to_text(*scope.find(name))));
    }
    fail_as(ErrorKind::arguments, "{}{}",
            message.empty() ? fmt::format("{} requires that {}", spec.name, that.text()) : message,
            values.empty() ? "" : fmt::format(" ({})", listed(values)));
  }
}

}  // namespace clyoke::job
