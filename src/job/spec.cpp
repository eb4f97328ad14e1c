#include "job/spec.h"

#include "job/messages.h"

namespace clyoke::job {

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
