#include "exec/stream/source.h"

#include "job/shapes.h"

namespace clyoke::exec {

OpenedSource open_source(job::Plan& plan, const io::ReadContext& context) {
  OpenedSource source = plan.buffers[plan.first_input()].content == job::Content::lines
                            ? open_line_source(plan, context)
                            : open_array_source(plan, context);
  job::name_known_shapes(plan, plan.scope);
  return source;
}

}  // namespace clyoke::exec
