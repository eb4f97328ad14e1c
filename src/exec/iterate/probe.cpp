#include "exec/iterate/probe.h"

#include <fmt/core.h>

#include "job/messages.h"
#include "job/option_text.h"
#include "job/shapes.h"

namespace clyoke::exec {

Probe::Probe(const std::string& text, const DeviceJob& job) : name(text) {
  const auto refuse = [&](const std::string& problem) {
    throw Error(ErrorKind::arguments, fmt::format("--probe '{}': {}", text, problem));
  };
  std::erase(name, ' ');
  const std::string buffer_name = name.substr(0, name.find('['));
  const job::Plan& plan = job.plan();
  job::Words states;
  for (const job::Buffer& candidate : plan.buffers) {
    if (candidate.role() == job::Role::state) states.push_back(candidate.name());
  }
  if (!job::contains(states, buffer_name)) {
    refuse(
        fmt::format("there is no state '{}'{}", buffer_name, job::suggestion(buffer_name, states)));
  }
  buffer = *plan.find_buffer(buffer_name);
  const job::Buffer& state = plan.buffers[buffer];
  const Shape shape = job.shape(buffer);

  const auto index = job::probe_index(std::string_view(name).substr(buffer_name.size()));
  if (!index || (name == buffer_name && job::bytes_of(state, shape) != state.element_size)) {
    refuse("write NAME[row,column], with indices from 0");
  }
  const auto flat = job::flat_index(*index, shape);
  if (!flat) refuse(job::outside_message(state, *index, shape));
  offset = *flat * state.element_size;
  size = state.element_size;
}

}  // namespace clyoke::exec
