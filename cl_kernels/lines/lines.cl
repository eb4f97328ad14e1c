// Tests lines such as
//
//     09:00:01 GET /items status=200 bytes=5120 ms=12.5
//
// against every scenario.

#include <clyoke/text.h>

/// The number after `key`. Without one it is NaN, which fails every comparison.
float number_after(Text line, constant char* key) {
  Text rest = text_after(line, key);
  float number = NAN;
  text_next_float(&rest, &number);
  return number;
}

/// Parsing has a kernel of its own, since a CPU cannot do it for several lines at once as it does
/// the tests.
kernel void parse_lines(global const uchar* text, global const uint2* text_spans, uint count,
                        global float4* fields) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const Text line = text_line(text, text_spans, i);
  fields[i] = (float4)(number_after(line, "status="), number_after(line, "bytes="),
                       number_after(line, "ms="), 0);
}

kernel void test_lines(global const float4* fields, uint count, global const float* scenarios,
                       uint scenarios_count, uint scenarios_width, global uint* matches,
                       global uint* scenario) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const float status = fields[i].x, bytes = fields[i].y, ms = fields[i].z;

  // Backwards, so that the last match to be noted is the first in the table.
  uint found = 0, earliest = 0;
  for (uint number = scenarios_count; number > 0; number--) {
    global const float* row = scenarios + (size_t)(number - 1) * scenarios_width;
    // Unlike &&, & does not branch, which is faster where the outcome is hard to predict.
    if ((status >= row[0]) & (status <= row[1]) & (bytes >= row[2]) & (ms >= row[3])) {
      found++;
      earliest = number;
    }
  }
  matches[i] = found;
  scenario[i] = earliest;
}
