#include <clyoke/text.h>

kernel void count_lines(global const uchar* text, global const uint2* text_spans, uint count,
                        global uint* found) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const Text line = text_line(text, text_spans, i);
  if (text_find(line, "Exception") < line.size) atomic_inc(found);
}
