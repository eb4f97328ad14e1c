#include "job/built_ins.h"

#include <algorithm>

namespace clyoke::job {

bool has_built_in(const Spec& spec, std::string_view name) {
  if (name == "step") return spec.loop.has_value();
  if (name == "count") return spec.is_stream();
  return name == "first" && std::ranges::any_of(spec.buffers, [](const BufferSpec& buffer) {
           return buffer.role == Role::input && buffer.type != "lines";
         });
}

std::string where_built_in(std::string_view name) {
  if (name == "step") return "only a resident job with a [loop] has a built-in 'step'";
  if (name == "count") return "only a job with an input has a built-in 'count'";
  return "only a job with an input of arrays or bytes has a built-in 'first'; for lines, "
         "--columns line shows the number";
}

void set_built_in(const Spec& spec, Scope& scope, const std::string& name, std::uint64_t value) {
  if (has_built_in(spec, name)) scope.set(name, value);
}

}  // namespace clyoke::job
