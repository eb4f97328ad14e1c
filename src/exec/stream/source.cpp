#include "exec/stream/source.h"

#include "clyoke/error.h"
#include "job/shapes.h"

namespace clyoke::exec {

void Source::refuse_stale_chunk() {
  throw Error(ErrorKind::cancelled, "the input is no longer cut into chunks");
}

std::shared_ptr<Source> open_source(job::Plan& plan, const io::ReadContext& context) {
  const bool is_lines = plan.buffers[plan.first_input()].content == job::Content::lines;
  auto source = is_lines ? open_line_source(plan, context) : open_array_source(plan, context);
  job::name_known_shapes(plan, plan.scope);
  for (const job::Buffer& buffer : plan.buffers) {
    if (buffer.role() != job::Role::output) continue;
    plan.scope.set(buffer.name() + "_width", job::stated_width(buffer, plan.scope).value_or(1));
  }
  return source;
}

}  // namespace clyoke::exec
