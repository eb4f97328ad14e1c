#include "exec/stream/source.h"

#include "clyoke/error.h"
#include "exec/stream/array_inputs.h"
#include "job/shapes.h"

namespace clyoke::exec {

void Source::refuse_stale_chunk() {
  throw Error(ErrorKind::cancelled, "the input is no longer cut into chunks");
}

void check_chunk_of_text(std::uint64_t bytes) {
  if (bytes <= most_text_bytes) return;
  throw Error(ErrorKind::arguments, "a chunk of lines must stay under 4 GiB: lower --chunk");
}

void check_spans_reach(std::uint64_t offset) {
  if (offset <= most_text_bytes) return;
  throw Error(ErrorKind::input,
              "the kernel uses where a line starts as a value, and a span cannot count past "
              "4 GiB of text: use the start only to index the text, or split the input");
}

std::shared_ptr<Source> open_source(job::Plan& plan, const io::ReadContext& context) {
  const job::Buffer& first = plan.buffers[plan.first_input()];
  const bool is_lines =
      first.content == job::Content::lines && !takes_text_column(plan, first, context);
  auto source = is_lines ? open_line_source(plan, context) : open_array_source(plan, context);
  job::name_known_shapes(plan, plan.scope);
  for (const job::Buffer& buffer : plan.buffers) {
    if (buffer.role() != job::Role::output) continue;
    plan.scope.set(buffer.name() + "_width", job::stated_width(buffer, plan.scope).value_or(1));
  }
  return source;
}

}  // namespace clyoke::exec
