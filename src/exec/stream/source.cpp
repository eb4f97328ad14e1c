#include "exec/stream/source.h"

#include <algorithm>

#include "job/shapes.h"

namespace clyoke::exec {

OpenedSource open_source(job::Plan& plan, const io::ReadContext& context) {
  const std::vector<job::Buffer>& buffers = plan.buffers;
  const auto input = std::ranges::find(buffers, job::Role::input, &job::Buffer::role);
  OpenedSource source = input->content == job::Content::lines
                            ? open_line_source(plan, input - buffers.begin(), context)
                            : open_array_source(plan, context);
  job::name_known_shapes(plan, plan.scope);
  return source;
}

}  // namespace clyoke::exec
