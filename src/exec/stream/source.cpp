#include "exec/stream/source.h"

#include <algorithm>

#include "job/shapes.h"

namespace clyoke::exec {

OpenedSource open_source(LoadedJob& job, const io::ReadContext& context) {
  const std::vector<job::Buffer>& buffers = job.instance.buffers;
  const auto input = std::ranges::find(buffers, job::Role::input, &job::Buffer::role);
  OpenedSource source = input->content == job::Content::lines
                            ? open_line_source(job, input - buffers.begin(), context)
                            : open_array_source(job, context);
  job::name_known_shapes(job.instance, job.scope);
  return source;
}

}  // namespace clyoke::exec
