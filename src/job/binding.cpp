#include "job/binding.h"

#include <cstring>

#include "job/argument_types.h"
#include "job/buffer_kinds.h"
#include "job/messages.h"
#include "job/placeholders.h"
#include "job/stage_names.h"
#include "job/value.h"

namespace clyoke::job {
namespace {

/// One argument of one entry.
struct ArgumentSite {
  const KernelSpec& entry;
  const ArgumentSignature& argument;
  /// Its value in `args`, if any.
  const ArgumentSpec* given;
  std::string description;

  template <class Kind>
  const Kind* given_as() const {
    return given != nullptr ? std::get_if<Kind>(&given->value) : nullptr;
  }

  template <class... Values>
  [[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) const {
    fail_at(entry.origin, "{} {}", description,
            fmt::format(format, std::forward<Values>(values)...));
  }
};

class Binder {
 public:
  Binder(const Plan& plan, Stage stage, const Scope& scope)
      : plan_(plan), stage_(stage), scope_(scope), names_(plan, stage, scope) {}

  bool never_runs(const KernelSpec& entry) const {
    if (!entry.condition) return false;
    names_.check(*entry.condition);
    for (const Expression& part : entry.condition->conjuncts()) {
      if (names_.is_fixed(part) && !part.holds(scope_)) return true;
    }
    return false;
  }

  BoundKernel bind_entry(const KernelSpec& entry, const KernelSignature& kernel) const {
    const Words arguments = names_of(kernel.arguments);
    for (const ArgumentSpec& given : entry.args) {
      if (contains(arguments, given.name)) continue;
      fail_at(entry.origin, "kernel '{}' has no argument '{}'{}", kernel.name, given.name,
              suggestion(given.name, arguments));
    }
    BoundKernel bound{&entry, kernel};
    for (std::size_t i = 0; i < entry.global.size(); ++i) {
      names_.check(entry.global[i]);
      bound.follows_chunk.at(i) = names_.follows_chunk(entry.global[i]);
    }
    for (const Expression& size : entry.local) names_.check(size);
    for (const ArgumentSignature& argument : kernel.arguments) {
      const auto given = std::ranges::find(entry.args, argument.name, &ArgumentSpec::name);
      bound.arguments.push_back(
          bind_argument({entry, argument, given == entry.args.end() ? nullptr : &*given,
                         fmt::format("argument '{}' of kernel '{}'", argument.name, kernel.name)}));
      bound.takes_count = bound.takes_count || is_chunk_count(bound.arguments.back());
    }
    return bound;
  }

 private:
  bool is_chunk_count(const Argument& argument) const {
    const auto* value = std::get_if<ValueArgument>(&argument);
    return value != nullptr && plan_.is_stream() &&
           std::ranges::any_of(value->members, [](const ValueArgument::Field& member) {
             return member.value.is_name() && member.value.reads("count");
           });
  }

  Argument bind_argument(const ArgumentSite& site) const {
    if (site.argument.passing == Passing::local_pointer) return bind_local(site);
    if (site.given_as<LocalBytes>() != nullptr) {
      site.fail("is not a local pointer, so it takes no 'local_bytes'");
    }
    if (site.argument.passing == Passing::value) return bind_value(site);
    return bind_pointer(site);
  }

  LocalBytes bind_local(const ArgumentSite& site) const {
    const auto* local = site.given_as<LocalBytes>();
    if (local == nullptr) {
      site.fail("is a local pointer; give its size with args = {{ {} = {{ local_bytes = N }} }}",
                site.argument.name);
    }
    names_.check(local->bytes);
    if (names_.is_fixed(local->bytes) && local->bytes.size(scope_) == 0) {
      site.fail("needs at least one byte of local memory");
    }
    return *local;
  }

  BufferPart find_target(const ArgumentSite& site) const {
    const auto* given = site.given_as<Expression>();
    if (site.given != nullptr && (given == nullptr || !given->is_name())) {
      site.fail("is a pointer, so 'args' must give it the name of a buffer");
    }
    const std::string& name = given != nullptr ? given->names().front() : site.argument.name;
    if (const auto target = names_.find_part(name)) return *target;
    if (plan_.find_buffer(name)) {
      site.fail("names a graph; take {0}_offsets, {0}_neighbors, {0}_weights or {0}_ids", name);
    }
    if (const auto* number = names_.find_number(name);
        number != nullptr && number->refusal.empty()) {
      site.fail("is a pointer, but '{}' is a number; take it by value", name);
    }
    site.fail("has no buffer: declare '{}' in [buffers], or name another in 'args'{}", name,
              suggestion(name, names_.part_names()));
  }

  BufferArgument bind_pointer(const ArgumentSite& site) const {
    const BufferPart target = find_target(site);
    const Buffer& buffer = plan_.buffers[target.buffer];
    if (stage_ == Stage::setup) {
      if (buffer.is_cut() || buffer.role() == Role::total) {
        site.fail("takes the {} '{}', which belongs to a chunk; [[setup]] runs before the first",
                  role_name(buffer.role()), buffer.name());
      }
      for (const Expression& size : buffer.spec->shape) names_.check(size);
      if (buffer.spec->fill) names_.check(*buffer.spec->fill);
    }
    const std::string mismatch = pointer_mismatch(site.argument, buffer, target.part);
    if (!mismatch.empty()) site.fail("{}", mismatch);
    return {target, site.argument.passing == Passing::global_pointer && !site.argument.is_const};
  }

  Expression value_by_name(const ArgumentSite& site) const {
    const std::string& name = site.argument.name;
    const StageNames::Number* number = names_.find_number(name);
    if (number == nullptr) {
      site.fail("has no value: declare it in [params], or give it in 'args'{}",
                nearest_spelling(name, names_.number_names()));
    }
    if (!number->refusal.empty()) site.fail("has no value: {}", number->refusal);
    if (number->is_built_in && is_float(site.argument.type->scalar)) {
      site.fail("is a {}, but the built-in '{}' binds only to an integer; give its value in 'args'",
                site.argument.type_name, name);
    }
    // A parameter may share its name with a built-in, which would hide it in a launch's scope.
    const Value* parameter = !number->is_built_in && number->is_fixed ? scope_.find(name) : nullptr;
    if (parameter != nullptr && !is_word(*parameter)) {
      return {to_text(*parameter), site.entry.origin};
    }
    return {name, site.entry.origin};
  }

  ValueArgument bind_value(const ArgumentSite& site) const {
    const ArgumentSignature& argument = site.argument;
    ValueArgument value{argument.name, argument.size, {}, site.description};
    if (const auto* fields = site.given_as<Fields>()) {
      value.members =
          lay_out(*fields, argument, scope_, site.entry.origin + ": " + site.description);
    } else if (!argument.type || argument.type->lanes > 1) {
      site.fail(R"(is a {}; give it with args = {{ {} = {{ fields = [["TYPE", VALUE], ...] }} }})",
                argument.type_name, argument.name);
    } else {
      const auto* given = site.given_as<Expression>();
      value.members.push_back(
          {0, argument.type->scalar, given != nullptr ? *given : value_by_name(site)});
    }
    for (const ValueArgument::Field& member : value.members) {
      names_.check(member.value);
      // A value that does not fit is reported before anything runs.
      if (names_.is_fixed(member.value)) {
        encode(member.value.evaluate(scope_), member.type, site.description);
      }
    }
    return value;
  }

  const Plan& plan_;
  Stage stage_;
  const Scope& scope_;
  StageNames names_;
};

const std::vector<KernelSpec>& entries_of_stage(const Spec& spec, Stage stage) {
  if (stage == Stage::setup) return spec.setup;
  return stage == Stage::run ? spec.run : spec.finish;
}

}  // namespace

std::vector<std::byte> ValueArgument::bytes(const Scope& scope) const {
  std::vector<std::byte> whole(size);
  for (const Field& member : members) {
    const auto part = encode(member.value.evaluate(scope), member.type, description);
    std::memcpy(whole.data() + member.offset, part.data(), part.size());
  }
  return whole;
}

bool ValueArgument::reads(std::string_view variable) const {
  return std::ranges::any_of(members, [&](auto& member) { return member.value.reads(variable); });
}

std::vector<BoundKernel> bind(const Plan& plan, Stage stage,
                              const std::vector<KernelSignature>& kernels, const Scope& scope) {
  const Binder binder(plan, stage, scope);
  std::vector<BoundKernel> bound;
  for (const KernelSpec& entry : entries_of_stage(*plan.spec, stage)) {
    if (binder.never_runs(entry)) continue;
    const std::string name = fill_in(entry.kernel, scope, entry.origin);
    const auto kernel = std::ranges::find(kernels, name, &KernelSignature::name);
    if (kernel == kernels.end()) {
      fail_at(entry.origin, "unknown kernel '{}'{}", name, suggestion(name, names_of(kernels)));
    }
    bound.push_back(binder.bind_entry(entry, *kernel));
  }
  return bound;
}

}  // namespace clyoke::job
