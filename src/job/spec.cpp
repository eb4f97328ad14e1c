#include "job/spec.h"

#include <algorithm>

namespace clyoke::job {

bool Spec::is_stream() const {
  return is_bare || std::ranges::find(buffers, Role::input, &BufferSpec::role) != buffers.end();
}

const ParameterSpec* Spec::find_parameter(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &ParameterSpec::name);
  return found == parameters.end() ? nullptr : &*found;
}

const BufferSpec* Spec::find_buffer(std::string_view buffer) const {
  const auto found = std::ranges::find(buffers, buffer, &BufferSpec::name);
  return found == buffers.end() ? nullptr : &*found;
}

}  // namespace clyoke::job
