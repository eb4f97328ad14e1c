#include "job/spec.h"

#include <algorithm>

#include "job/messages.h"
#include "job/program_text.h"

namespace clyoke::job {

void Spec::read_sources() const {
  if (!folder.is_on_disk()) return;
  for (const std::string& source : sources) likely_sources(*this, folder.matching(source));
}

Hash Spec::hash() const {
  std::call_once(*has_read_sources, &Spec::read_sources, this);
  // Messages name the job and its place, and the file of a bare kernel may hold several.
  return folder.hash().add(name, source_origin, is_bare && !run.empty() ? run.front().kernel : "",
                           user_defines, include_folders, completion);
}

bool Spec::is_stream() const {
  return is_bare || std::ranges::find(buffers, Role::input, &BufferSpec::role) != buffers.end();
}

bool Spec::is_per_run(std::string_view parameter) const {
  const ParameterSpec* found = find_parameter(parameter);
  return found != nullptr && found->is_per_run;
}

const ParameterSpec* Spec::find_parameter(std::string_view parameter) const {
  return find_named(parameters, parameter);
}

const BufferSpec* Spec::find_buffer(std::string_view buffer) const {
  return find_named(buffers, buffer);
}

bool has_built_in(const Spec& spec, std::string_view name) {
  if (name == "step") return spec.loop.has_value();
  if (name == "count") return spec.is_stream();
  if (name != "first") return false;
  // Lines once had no such built-in, so a job on lines may have given the name to something else.
  // So may a bare kernel, which need not know of clyoke.
  const bool is_taken = spec.find_parameter(name) != nullptr || spec.find_buffer(name) != nullptr ||
                        find_named(spec.tuning, name) != nullptr;
  return std::ranges::any_of(spec.buffers, [&](const BufferSpec& buffer) {
    return buffer.role == Role::input && (!is_taken || (buffer.type != "lines" && !spec.is_bare));
  });
}

std::string where_built_in(std::string_view name) {
  if (name == "step") return "only a resident job with a [loop] has a built-in 'step'";
  return fmt::format("only a job with an input has a built-in '{}'", name);
}

void set_built_in(const Spec& spec, Scope& scope, const std::string& name, std::uint64_t value) {
  if (has_built_in(spec, name)) scope.set(name, value);
}

}  // namespace clyoke::job
