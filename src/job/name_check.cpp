#include <map>

#include "job/buffer_kinds.h"
#include "job/job_file.h"
#include "job/messages.h"
#include "job/syntax.h"

namespace clyoke::job {
namespace {

/// Whether an expression is evaluated once, or anew for each chunk or step.
enum class Timing : std::uint8_t { once, per_launch };

void check_identifier(const std::string& name, std::string_view origin) {
  if (!is_identifier(name)) {
    fail_at(origin, "'{}' cannot be a name: use letters, digits and '_'", name);
  }
  if (contains({"true", "false", "inf", "nan", "device_units", "device_lanes"}, name) ||
      name.starts_with("CLYOKE_")) {
    fail_at(origin, "the name '{}' is reserved", name);
  }
}

/// Whether the buffer's size is set by a parameter of the same name, so that the two always agree.
bool is_given_by_parameter(const BufferSpec& buffer, const std::string& size) {
  const auto& shape = buffer.shape;
  if (size == buffer.name + "_count") return !shape.empty() && shape[0].text() == size;
  return (buffer.width && buffer.width->text() == size) ||
         (shape.size() == 2 && shape[1].text() == size);
}

class NameCheck {
 public:
  explicit NameCheck(const Spec& spec) : spec_(spec) {}

  void declare_all() {
    for (const auto& parameter : spec_.parameters) {
      declare_value(parameter.name, parameter.origin, "a parameter");
      parameters_.set(parameter.name, {});
    }
    for (const auto& tuning : spec_.tuning) {
      declare_value(tuning.name, tuning.gpu.origin(), "a tuning value");
      parameters_and_tuning_.set(tuning.name, {});
    }
    for (const BufferSpec& buffer : spec_.buffers) declare_buffer(buffer);
    for (const DerivedSpec& column : spec_.derived) {
      declare(column.name, column.formula.origin(), "a derived column");
    }
    for (const char* name : {"device_units", "device_lanes"}) values_[name] = Timing::once;
    for (const char* name : {"count", "first", "step"}) {
      if (has_built_in(spec_, name)) values_[name] = Timing::per_launch;
    }
  }

  void check_uses() const {
    for (const auto& parameter : spec_.parameters) {
      check_all(Timing::once, parameter.default_value, parameter.min, parameter.max);
    }
    for (const auto& tuning : spec_.tuning) check_all(Timing::once, tuning.gpu, tuning.cpu);
    for (const auto& requirement : spec_.requirements) check(requirement.that, Timing::once);
    for (const auto& [name, value] : spec_.defines) {
      check_identifier(name, value.origin());
      if (contains(names_of(spec_.tuning), name)) {
        fail_at(value.origin(), "'{}' is a tuning value, which is defined already", name);
      }
      check(value, Timing::once);
    }
    for (const auto& source : spec_.sources) {
      fill_in(source, parameters_and_tuning_, spec_.source_origin);
    }
    for (const BufferSpec& buffer : spec_.buffers) check_buffer(buffer);
    for (const auto* stage : {&spec_.setup, &spec_.run, &spec_.finish}) {
      for (const KernelSpec& kernel : *stage) check_kernel(kernel);
    }
    if (const auto& loop = spec_.loop) {
      check_all(Timing::once, loop->steps, loop->check_every, loop->must_converge);
      check(loop->until, Timing::per_launch);
    }
  }

 private:
  void declare(const std::string& name, std::string_view origin, const std::string& meaning) {
    check_identifier(name, origin);
    const auto [earlier, is_new] = meanings_.emplace(name, meaning);
    if (!is_new) fail_at(origin, "'{}' names both {} and {}", name, earlier->second, meaning);
  }

  void declare_value(const std::string& name, std::string_view origin, const std::string& meaning) {
    declare(name, origin, meaning);
    values_[name] = Timing::once;
  }

  void declare_buffer(const BufferSpec& buffer) {
    const Content content = declared_content(buffer);
    declare(buffer.name, buffer.origin, "a buffer");
    if (buffer.role == Role::scratch || buffer.role == Role::state) {
      values_[buffer.name] = Timing::once;
    }
    for (const NamedPart& part : parts_of(buffer, content)) {
      if (part.part != Part::data) declare(part.name, buffer.origin, "a part of " + buffer.name);
    }
    for (const NamedSize& size : sizes_of(buffer, content)) {
      if (is_given_by_parameter(buffer, size.name)) continue;
      declare(size.name, buffer.origin, "a size of " + buffer.name);
    }
    // A parameter may yet make the type `lines`.
    const Content other = has_placeholder(buffer.type) ? Content::lines : content;
    for (const Content possible : {content, other}) {
      for (const NamedPart& part : parts_of(buffer, possible)) parts_.push_back(part.name);
      for (const NamedSize& size : sizes_of(buffer, possible)) {
        values_.emplace(size.name, size.is_per_chunk ? Timing::per_launch : Timing::once);
      }
    }
  }

  void check_name(const std::string& name, const Expression& user, Timing timing) const {
    const auto found = values_.find(name);
    if (found == values_.end()) {
      if (contains(parts_, name)) user.fail(fmt::format("'{}' is a buffer, not a number", name));
      if (contains({"step", "count", "first"}, name)) {
        user.fail(
            fmt::format("'{}' is not declared in [params], and {}", name, where_built_in(name)));
      }
      Words valid = user.is_name() && timing == Timing::per_launch ? parts_ : Words{};
      for (const auto& [known, when] : values_) valid.push_back(known);
      user.fail(fmt::format("unknown name '{}'{}", name, suggestion(name, valid)));
    }
    if (has_built_in(spec_, name) && parameters_and_tuning_.find(name) != nullptr) {
      user.fail(fmt::format("'{}' is built in, so the parameter needs another name", name));
    }
    if (found->second == Timing::per_launch && timing == Timing::once) {
      user.fail(fmt::format("'{}' changes during a run, so it cannot be used here", name));
    }
  }

  void check(const Expression& expression, Timing timing) const {
    for (const std::string& name : expression.names()) check_name(name, expression, timing);
    for (const auto& [name, word] : expression.compared_words()) {
      const ParameterSpec* parameter = spec_.find_parameter(name);
      if (parameter != nullptr && !contains(parameter->choices, word)) {
        expression.fail(fmt::format("'{}' is not a choice of {}{}", word, name,
                                    suggestion(word, parameter->choices)));
      }
    }
  }

  void check(const std::optional<Expression>& expression, Timing timing) const {
    if (expression) check(*expression, timing);
  }

  void check(const std::vector<Expression>& expressions, Timing timing) const {
    for (const Expression& expression : expressions) check(expression, timing);
  }

  template <class... Parts>
  void check_all(Timing timing, const Parts&... parts) const {
    (check(parts, timing), ...);
  }

  /// Files and results are the same whichever device runs a chunk.
  void check_same_on_all_devices(const BufferSpec& buffer) const {
    std::vector<Expression> sizes = buffer.halo;
    sizes.insert(sizes.end(), buffer.shape.begin(), buffer.shape.end());
    if (buffer.width) sizes.push_back(*buffer.width);
    Words per_device = names_of(spec_.tuning);
    per_device.insert(per_device.end(), {"device_units", "device_lanes"});
    for (const Expression& size : sizes) {
      const auto name = std::ranges::find_first_of(size.names(), per_device);
      if (name == size.names().end()) continue;
      size.fail(fmt::format("'{}' differs between devices, so it cannot size the {} '{}'", *name,
                            role_name(buffer.role), buffer.name));
    }
  }

  void check_buffer(const BufferSpec& buffer) const {
    const bool is_per_device = buffer.role == Role::scratch || buffer.role == Role::state;
    if (!is_per_device) check_same_on_all_devices(buffer);
    fill_in(buffer.type, parameters_, buffer.origin);
    fill_in(buffer.weights, parameters_, buffer.origin);
    if (is_direction_expression(buffer.direction)) {
      check(Expression(buffer.direction, buffer.origin), Timing::once);
    } else {
      fill_in(buffer.direction, parameters_, buffer.origin);
    }
    check_all(Timing::once, buffer.struct_size, buffer.width, buffer.halo);
    check(buffer.capacity, Timing::per_launch);
    const bool may_follow_chunk = buffer.role == Role::scratch && spec_.is_stream();
    check_all(may_follow_chunk ? Timing::per_launch : Timing::once, buffer.shape, buffer.fill);
    for (const auto& [index, value] : buffer.set) check_all(Timing::once, index, value);
  }

  void check_kernel(const KernelSpec& kernel) const {
    fill_in(kernel.kernel, parameters_and_tuning_, kernel.origin);
    check_all(Timing::per_launch, kernel.global, kernel.local, kernel.condition,
              kernel.shared_bytes);
    check(kernel.repeat, Timing::once);
    for (const ArgumentSpec& argument : kernel.args) {
      if (const auto* value = std::get_if<Expression>(&argument.value)) {
        const bool is_buffer = value->is_name() && contains(parts_, value->names().front());
        if (!is_buffer) check(*value, Timing::per_launch);
      } else if (const auto* local = std::get_if<LocalBytes>(&argument.value)) {
        check(local->bytes, Timing::per_launch);
      } else {
        for (const auto& [type, field] : std::get<Fields>(argument.value).typed_values) {
          check(field, Timing::per_launch);
        }
      }
    }
  }

  const Spec& spec_;
  std::map<std::string, std::string> meanings_;
  std::map<std::string, Timing> values_;
  Words parts_;
  /// For placeholders; only the names matter.
  Scope parameters_;
  Scope parameters_and_tuning_{&parameters_};
};

void check_defaults_for_cycles(const Spec& spec) {
  Words open = names_of(spec.parameters);
  for (bool has_progressed = true; has_progressed;) {
    has_progressed = false;
    for (const ParameterSpec& parameter : spec.parameters) {
      const auto is_open = [&](const std::string& name) { return contains(open, name); };
      const auto& value = parameter.default_value;
      if (value && std::ranges::any_of(value->names(), is_open)) continue;
      if (std::erase(open, parameter.name) > 0) has_progressed = true;
    }
  }
  if (!open.empty()) {
    fail_at(spec.find_parameter(open.front())->origin, "these defaults depend on each other: {}",
            listed(open));
  }
}

}  // namespace

void check_names(const Spec& spec) {
  NameCheck check(spec);
  check.declare_all();
  check.check_uses();
  check_defaults_for_cycles(spec);
}

}  // namespace clyoke::job
