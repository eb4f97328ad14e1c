// Turns "login user=ada from=10.0.0.7" into "login user=* from=10.0.0.7".
//
// A kernel with lines as output writes their bytes anywhere in the buffer, and says in the spans
// where each starts and how long it is. clyoke adds the line ends. No line grows here, so each can
// start where its input did.

#include <clyoke/text.h>

#define KEY "user="

/// Copies `part` to `out`, and gives the place after it.
global uchar* append(global uchar* out, Text part) {
  for (uint i = 0; i < part.size; i++) out[i] = part.data[i];
  return out + part.size;
}

kernel void redact(global const uchar* text, global const uint2* text_spans, uint count,
                   global uchar* redacted, global uint2* redacted_spans) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const uint start = text_spans[i].x;
  global uchar* out = redacted + start;

  Text rest = text_line(text, text_spans, i);
  while (rest.size > 0) {
    // Without another key, this keeps all the rest.
    const Text kept = text_slice(rest, 0, text_find(rest, KEY) + text_literal_size(KEY));
    out = append(out, kept);
    rest = text_from(rest, kept.size);
    if (rest.size > 0 && !text_is_blank(rest.data[0])) {
      text_next_word(&rest);
      *out++ = '*';
    }
  }
  redacted_spans[i] = (uint2)(start, (uint)(out - redacted) - start);
}
