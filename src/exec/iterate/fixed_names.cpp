#include "exec/iterate/fixed_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "job/buffer_kinds.h"
#include "job/messages.h"

namespace clyoke::exec {
namespace {

/// The names that some parts of a job file read.
class NamesRead : public std::set<std::string> {
 public:
  NamesRead() = default;
  explicit NamesRead(const auto&... parts) { (add(parts), ...); }

  void add(const job::Expression& formula) {
    insert(formula.names().begin(), formula.names().end());
  }
  /// Text with `{name}` in it.
  void add(const std::string& pattern) {
    for (std::size_t at = pattern.find('{'); at != pattern.npos; at = pattern.find('{', at + 1))
      insert(pattern.substr(at + 1, pattern.find('}', at) - at - 1));
  }
  template <class Part>
  void add(const std::optional<Part>& part) {
    if (part) add(*part);
  }
  template <class Part>
  void add(const std::vector<Part>& parts) {
    for (const Part& part : parts) add(part);
  }
  void add(const job::Assignment& assignment) {
    add(assignment.index);
    add(assignment.value);
  }
  void add(const job::Argument& argument) {
    if (const auto* local = std::get_if<job::LocalBytes>(&argument)) add(local->bytes);
    if (const auto* value = std::get_if<job::ValueArgument>(&argument)) {
      for (const job::ValueArgument::Field& field : value->fields) add(field.value);
    }
  }
  void add(const job::BoundKernel& kernel) {
    const job::KernelSpec& entry = *kernel.spec;
    merge(NamesRead(entry.kernel, entry.condition, entry.global, entry.local, kernel.arguments));
    for (const ArgumentSignature& argument : kernel.signature.arguments) {
      if (argument.passing == Passing::value && !job::find_named(entry.args, argument.name))
        insert(argument.name);
    }
  }
};

/// Whether it is a state that the loop changes, so that what came before is only its start.
bool evolves(const DeviceJob& job, std::size_t index) {
  const job::Buffer& buffer = job.plan().buffers[index];
  const auto& loop = job.plan().spec->loop;
  const auto swaps_it = [&](const auto& pair) {
    return pair.first == buffer.name() || pair.second == buffer.name();
  };
  return buffer.role() == job::Role::state &&
         (job.is_written({index}) || (loop && std::ranges::any_of(loop->swap, swaps_it)));
}

void note(std::map<std::string, std::string>& reasons, const NamesRead& names,
          const std::string& reason) {
  for (const std::string& name : names) reasons.emplace(name, reason);
}

void note_buffer(FixedNames& names, const DeviceJob& job, std::size_t index) {
  const job::Spec& spec = *job.plan().spec;
  const job::BufferSpec& buffer = spec.buffers[index];
  const auto of_it = [&](const char* what) { return fmt::format("{} '{}'", what, buffer.name); };
  note(names.fixed, NamesRead(buffer.shape, buffer.width), of_it("sets the shape of"));
  NamesRead type(buffer.type, buffer.struct_size, buffer.direction, buffer.weights);
  if (!buffer.direction.empty() && job::is_direction_expression(buffer.direction))
    type.add(job::Expression(buffer.direction, buffer.origin));
  note(names.fixed, type, of_it("sets the type of"));
  if (spec.loop && job::contains(spec.loop->reset, buffer.name)) return;
  note(evolves(job, index) ? names.spent : names.fixed, NamesRead(buffer.fill, buffer.set),
       of_it("gave the first values of"));
}

void note_setup(FixedNames& names, const DeviceJob& job, const job::BoundKernel& kernel) {
  NamesRead read(kernel);
  bool only_starts_states = true;
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const auto* argument = std::get_if<job::BufferArgument>(&kernel.arguments[i]);
    if (argument == nullptr || evolves(job, argument->target.buffer)) continue;
    if (may_write(kernel, i)) {
      only_starts_states = false;
    } else {
      read.insert(job.plan().buffers[argument->target.buffer].name());
    }
  }
  note(only_starts_states ? names.spent : names.fixed, read,
       fmt::format("went into the setup kernel '{}'", kernel.signature.name));
}

/// What steps and finish kernels read, or would if their `if` held.
NamesRead read_by_loop(const DeviceJob& job) {
  const job::Spec& spec = *job.plan().spec;
  NamesRead names;
  for (const auto* kernels : {&job.run_kernels(), &job.finish_kernels()}) {
    for (const ReadyKernel& kernel : *kernels) {
      names.add(kernel.bound());
      for (const job::BufferArgument& argument : kernel.buffer_arguments())
        names.insert(spec.buffers[argument.target.buffer].name);
    }
  }
  for (const auto* entries : {&spec.run, &spec.finish}) {
    for (const job::KernelSpec& entry : *entries)
      names.merge(NamesRead(entry.condition, entry.repeat));
  }
  for (const job::ParameterSpec& parameter : spec.parameters) names.add(parameter.default_value);
  if (!spec.loop) return names;
  names.merge(NamesRead(spec.loop->steps, spec.loop->until, spec.loop->check_every));
  for (const std::string& name : spec.loop->reset)
    names.merge(NamesRead(spec.find_buffer(name)->fill, spec.find_buffer(name)->set));
  return names;
}

}  // namespace

FixedNames::FixedNames(const DeviceJob& job) {
  const job::Spec& spec = *job.plan().spec;
  for (std::size_t index = 0; index < spec.buffers.size(); ++index) note_buffer(*this, job, index);
  note(fixed, NamesRead(spec.sources), "picks a source file");
  for (const auto& [macro, value] : spec.defines)
    note(fixed, NamesRead(value), "is compiled into the kernels as " + macro);
  for (const job::TuningSpec& tuning : spec.tuning)
    fixed.emplace(tuning.name, "is compiled into the kernels");
  for (const job::BoundKernel& kernel : job.setup_entries()) note_setup(*this, job, kernel);
  for (const job::KernelSpec& entry : spec.setup)
    note(fixed, NamesRead(entry.condition, entry.repeat), "decides how often a setup kernel runs");
  for (const std::string& name : read_by_loop(job)) spent.erase(name);
}

}  // namespace clyoke::exec
