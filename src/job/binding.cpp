#include "job/binding.h"

#include <map>

#include "job/messages.h"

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

/// A name that may stand for a number, even before it has a value.
struct NumberName {
  /// It stays the same from one launch to the next.
  bool is_fixed = true;
  /// It is the engine's, not the job's, and binds by name only to an integer.
  bool is_built_in = true;
  /// Why this stage cannot have it, or empty.
  std::string refusal;
};

/// Knows the numbers and buffers that the kernels of one stage may name.
class Binder {
 public:
  Binder(const Plan& plan, Stage stage, const Scope& scope)
      : plan_(plan), stage_(stage), scope_(scope) {
    for (const auto& given : plan.spec->parameters) {
      numbers_[given.name] = {.is_fixed = !given.is_per_run, .is_built_in = false};
    }
    for (const auto& tuning : plan.spec->tuning) numbers_[tuning.name].is_built_in = false;
    for (const char* name : {"device_units", "device_lanes"}) numbers_.try_emplace(name);
    add_built_in("count", refusal_per_chunk("count"));
    add_built_in("first", refusal_per_chunk("first"));
    add_built_in("step", stage == Stage::setup ? "[[setup]] runs before the first 'step'" : "");
    for (std::size_t i = 0; i < plan.buffers.size(); ++i) add_buffer(i);
  }

  bool never_runs(const KernelSpec& entry) const {
    if (!entry.condition) return false;
    check(*entry.condition);
    return std::ranges::any_of(entry.condition->conjuncts(), [&](const Expression& part) {
      return check(part) && !part.holds(scope_);
    });
  }

  std::uint64_t repeats(const KernelSpec& entry) const {
    constexpr std::uint64_t most = 1000;
    if (!entry.repeat) return 1;
    if (!check(*entry.repeat)) entry.repeat->fail("'repeat' must be known before any kernel runs");
    const std::uint64_t count = entry.repeat->size(scope_);
    if (count > most)
      entry.repeat->fail(fmt::format("'repeat' is {}; the limit is {}", count, most));
    if (count % 2 != 0 && !entry.swap.empty()) {
      entry.repeat->fail(
          fmt::format("'repeat' is {}, but with a 'swap' it must be even, so that the buffers end "
                      "under their own names",
                      count));
    }
    return count;
  }

  /// Exchanges the buffers that the entry swaps.
  void swap_buffers(BoundKernel& bound) const {
    for (const auto& [one, other] : bound.spec->swap) {
      for (const char* size : {"_count", "_width"}) {
        const Value* const first = scope_.find(one + size);
        const Value* const second = scope_.find(other + size);
        if (first == nullptr || second == nullptr || to_text(*first) == to_text(*second)) continue;
        fail_at(bound.spec->origin, "'{}' and '{}' are swapped, so they need the same shape", one,
                other);
      }
      for (Argument& argument : bound.arguments) {
        auto* const buffer = std::get_if<BufferArgument>(&argument);
        if (buffer != nullptr &&
            (buffer->target == parts_.at(one) || buffer->target == parts_.at(other)))
          buffer->target = parts_.at(buffer->target == parts_.at(one) ? other : one);
      }
    }
  }

  BoundKernel bind_entry(const KernelSpec& entry, const compiler::KernelInfo& kernel) const {
    require_runnable(kernel);
    const Words arguments = names_of(kernel.arguments);
    for (const ArgumentSpec& given : entry.args) {
      if (contains(arguments, given.name)) continue;
      fail_at(entry.origin, "kernel '{}' has no argument '{}'{}", kernel.name, given.name,
              suggestion(given.name, arguments));
    }
    BoundKernel bound{&entry, kernel};
    for (std::size_t i = 0; i < entry.global.size(); ++i) {
      check(entry.global[i]);
      bound.follows_chunk.at(i) = follows_chunk(entry.global[i]);
    }
    for (const Expression& size : entry.local) check(size);
    for (const ArgumentSignature& argument : kernel.arguments) {
      if (argument.passing == Passing::opaque) {
        fail_at(entry.origin, "argument '{}' of kernel '{}' {}", argument.name, kernel.name,
                opaque_refusal(argument));
      }
      bound.arguments.push_back(
          bind_argument({entry, argument, find_named(entry.args, argument.name),
                         fmt::format("argument '{}' of kernel '{}'", argument.name, kernel.name)}));
      bound.takes_count = bound.takes_count || is_chunk_count(bound.arguments.back());
    }
    return bound;
  }

 private:
  std::string refusal_per_chunk(const std::string& name) const {
    if (stage_ == Stage::run) return "";
    return fmt::format("'{}' belongs to a chunk, and [[setup]] runs before the first", name);
  }

  void add_built_in(const std::string& name, std::string refusal) {
    if (!has_built_in(*plan_.spec, name)) {
      refusal = "declare it in [params], since " + where_built_in(name);
    }
    // Where the built-in does not exist, a one-value buffer may have its name.
    if (!refusal.empty() && plan_.find_buffer(name)) return;
    numbers_.emplace(name, NumberName{.is_fixed = false, .refusal = std::move(refusal)});
  }

  void add_buffer(std::size_t index) {
    const Buffer& buffer = plan_.buffers[index];
    for (const auto& [name, part] : parts_of(*buffer.spec, buffer.content))
      parts_[name] = {index, part};
    for (const auto& [name, is_per_chunk] : sizes_of(*buffer.spec, buffer.content)) {
      numbers_.emplace(name, NumberName{.is_fixed = !is_per_chunk,
                                        .refusal = is_per_chunk ? refusal_per_chunk(name) : ""});
    }
    numbers_.emplace(buffer.name(), NumberName{false, false, refusal_as_number(buffer)});
  }

  std::string refusal_as_number(const Buffer& buffer) const {
    const auto may_be_one = [&](const Expression& size) {
      return size.is_known(scope_) && size.size(scope_) == 1;
    };
    if (buffer.role() == Role::scratch && !plan_.spec->setup.empty() &&
        buffer.content == Content::numbers && buffer.type.lanes == 1 &&
        std::ranges::all_of(buffer.spec->shape, may_be_one)) {
      return "";
    }
    const bool is_one_value_state = buffer.role() == Role::state && !buffer.spec->shape.empty() &&
                                    std::ranges::all_of(buffer.spec->shape, may_be_one);
    if (is_one_value_state) {
      return fmt::format(
          "'{}' is a state, which can be a whole argument of a kernel that the compiler can "
          "follow, but no part of a formula",
          buffer.name());
    }
    return fmt::format("'{}' is a buffer, which a kernel takes as a global pointer", buffer.name());
  }

  Words number_names() const {
    Words names;
    for (const auto& [name, number] : numbers_) {
      if (number.refusal.empty()) names.push_back(name);
    }
    return names;
  }

  /// Throws if the expression names what this stage does not have. Returns whether it can be
  /// evaluated now, with the result that every launch would get.
  bool check(const Expression& expression) const {
    bool is_fixed = expression.is_known(scope_);
    for (const std::string& name : expression.names()) {
      if (!numbers_.contains(name)) {
        expression.fail(fmt::format("unknown name '{}'{}", name, suggestion(name, number_names())));
      }
      const NumberName& number = numbers_.at(name);
      if (!number.refusal.empty()) expression.fail(number.refusal);
      is_fixed = is_fixed && number.is_fixed;
    }
    return is_fixed;
  }

  /// Whether it depends on the number of records in the chunk.
  bool follows_chunk(const Expression& size) const {
    return std::ranges::any_of(plan_.buffers, [&](const Buffer& buffer) {
      return buffer.is_cut() && (size.reads("count") || size.reads(buffer.name() + "_count"));
    });
  }

  bool is_chunk_count(const Argument& argument) const {
    const auto* value = std::get_if<ValueArgument>(&argument);
    return value != nullptr && plan_.is_stream() &&
           std::ranges::any_of(value->fields, [](const ValueArgument::Field& field) {
             return field.value.is_name() && field.value.reads("count");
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
    const auto* own = site.given_as<LocalBytes>();
    if (own == nullptr && (site.given != nullptr || !site.entry.shared_bytes)) {
      site.fail(
          "is a local pointer; give its size with args = {{ {} = {{ local_bytes = N }} }}, or with "
          "shared_bytes = N",
          site.argument.name);
    }
    const Expression& bytes = own != nullptr ? own->bytes : *site.entry.shared_bytes;
    if (check(bytes) && bytes.size(scope_) == 0)
      site.fail("needs at least one byte of local memory");
    return {bytes};
  }

  BufferPart find_target(const ArgumentSite& site) const {
    const auto* given = site.given_as<Expression>();
    if (site.given != nullptr && (given == nullptr || !given->is_name())) {
      site.fail("is a pointer, so 'args' must give it the name of a buffer");
    }
    const std::string& name = given != nullptr ? given->names().front() : site.argument.name;
    if (parts_.contains(name)) return parts_.at(name);
    if (plan_.find_buffer(name)) {
      site.fail("names a graph; take {0}_offsets, {0}_neighbors, {0}_weights or {0}_ids", name);
    }
    if (contains(number_names(), name)) {
      site.fail("is a pointer, but '{}' is a number; take it by value", name);
    }
    Words valid;
    for (const auto& [known, part] : parts_) valid.push_back(known);
    site.fail("has no buffer: declare '{}' in [buffers], or name another in 'args'{}", name,
              suggestion(name, valid));
  }

  BufferArgument bind_pointer(const ArgumentSite& site) const {
    const BufferPart target = find_target(site);
    const Buffer& buffer = plan_.buffers[target.buffer];
    if (stage_ == Stage::setup) {
      if (buffer.is_cut() || buffer.role() == Role::total) {
        site.fail("takes the {} '{}', which belongs to a chunk; [[setup]] runs before the first",
                  role_name(buffer.role()), buffer.name());
      }
      for (const Expression& size : buffer.spec->shape) check(size);
      if (buffer.spec->fill) check(*buffer.spec->fill);
    }
    const bool starts_as_zeros = buffer.files.empty() && !buffer.spec->fill &&
                                 buffer.spec->set.empty() && buffer.spec->combine == Combine::sum;
    if (site.argument.declared_count > 0 && site.argument.initial_value != "0" && starts_as_zeros) {
      site.fail(
          "has an initialiser, but the buffer '{}' would start as zeros; give it a 'fill' or a "
          "file",
          buffer.name());
    }
    const std::string mismatch = pointer_mismatch(site.argument, buffer, target.part);
    if (!mismatch.empty()) site.fail("{}", mismatch);
    if (is_signed_index(site.argument, target.part)) {
      const std::string size = buffer.name() + (target.part == Part::offsets ? "_edges" : "_count");
      const Value* const largest = scope_.find(size);
      if (largest != nullptr && !at_most(*largest, std::int64_t{INT32_MAX}))
        site.fail("points to int, but {} is {}; make it uint", size, to_text(*largest));
    }
    return {target, site.argument.passing == Passing::global_pointer && !site.argument.is_const};
  }

  Expression value_by_name(const ArgumentSite& site) const {
    const std::string& name = site.argument.name;
    if (!numbers_.contains(name)) {
      site.fail("has no value: declare it in [params], or give it in 'args'{}",
                nearest_spelling(name, number_names()));
    }
    const NumberName& number = numbers_.at(name);
    if (!number.refusal.empty()) site.fail("has no value: {}", number.refusal);
    if (number.is_built_in && is_float(site.argument.type->scalar)) {
      site.fail("is a {}, but the built-in '{}' binds only to an integer; give its value in 'args'",
                site.argument.type_name, name);
    }
    // A parameter may share its name with a built-in, which would hide it in a launch's scope.
    const Value* parameter = !number.is_built_in && number.is_fixed ? scope_.find(name) : nullptr;
    if (parameter != nullptr && !is_word(*parameter)) {
      return {to_text(*parameter), site.entry.origin};
    }
    return {name, site.entry.origin};
  }

  ValueArgument bind_value(const ArgumentSite& site) const {
    const ArgumentSignature& argument = site.argument;
    ValueArgument value{argument.name, argument.size, {}, site.description};
    if (const auto* fields = site.given_as<Fields>()) {
      value.fields =
          lay_out(*fields, argument, scope_, site.entry.origin + ": " + site.description);
    } else if (!argument.type || argument.type->lanes > 1) {
      site.fail(R"(is a {}; give it with args = {{ {} = {{ fields = [["TYPE", VALUE], ...] }} }})",
                argument.type_name, argument.name);
    } else {
      const auto* given = site.given_as<Expression>();
      value.fields.push_back(
          {0, argument.type->scalar, given != nullptr ? *given : value_by_name(site)});
    }
    for (const ValueArgument::Field& field : value.fields) {
      // A value that does not fit is reported before anything runs.
      if (check(field.value) || plan_.spec->is_per_run(field.value.text()))
        encode(field.value.evaluate(scope_), field.type, site.description);
    }
    return value;
  }

  const Plan& plan_;
  Stage stage_;
  const Scope& scope_;
  std::map<std::string, NumberName> numbers_;
  std::map<std::string, BufferPart> parts_;
};

}  // namespace

std::vector<BoundKernel> bind(const Plan& plan, Stage stage,
                              const std::vector<compiler::KernelInfo>& kernels,
                              const Scope& scope) {
  const Binder binder(plan, stage, scope);
  std::vector<BoundKernel> bound;
  constexpr std::array stages = {&Spec::setup, &Spec::run, &Spec::finish};
  for (const KernelSpec& entry : *plan.spec.*stages.at(static_cast<std::size_t>(stage))) {
    const std::uint64_t repeats = binder.never_runs(entry) ? 0 : binder.repeats(entry);
    if (repeats == 0) continue;
    const std::string name = fill_in(entry.kernel, scope, entry.origin);
    const std::size_t index = index_among(names_of(kernels), name, "kernel", entry.origin);
    bound.push_back(binder.bind_entry(entry, kernels[index]));
    for (std::uint64_t launch = 1; launch < repeats; ++launch) {
      bound.push_back(bound.back());
      binder.swap_buffers(bound.back());
    }
  }
  return bound;
}

}  // namespace clyoke::job
