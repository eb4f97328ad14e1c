#include "job/spec.h"

#include "job/messages.h"

#include "clyoke/error.h"
#include "job/includes.h"

namespace clyoke::job {

void Spec::read_sources() const {
  if (!folder.is_on_disk()) return;
  for (const std::string& source : sources) {
    for (const std::string& file : folder.matching(source)) {
      try {
        expand_sources(folder, {file}, source_origin);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a run that needs it will say why.
      }
    }
  }
}

Hash Spec::hash() const {
  std::call_once(*has_read_sources, &Spec::read_sources, this);
  // Messages name the job and its place, and the file of a bare kernel may hold several.
  return folder.hash().add(name, source_origin, is_bare && !run.empty() ? run.front().kernel : "");
}

bool Spec::is_stream() const {
  return is_bare || std::ranges::find(buffers, Role::input, &BufferSpec::role) != buffers.end();
}

const ParameterSpec* Spec::find_parameter(std::string_view parameter) const {
  return find_named(parameters, parameter);
}

const BufferSpec* Spec::find_buffer(std::string_view buffer) const {
  return find_named(buffers, buffer);
}

}  // namespace clyoke::job
