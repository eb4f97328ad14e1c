// Tests lines such as
//
//     09:00:01 GET /items status=200 bytes=5120 ms=12.5
//
// against every scenario. A work-item takes eight lines at once, one in each lane of a vector:
// CPU drivers do not vectorise a kernel with an inner loop by themselves.

#include <clyoke/text.h>

/// The number after `key`. Without one it is NaN, which fails every comparison.
float number_after(Text line, constant char* key) {
  Text rest = text_after(line, key);
  float number = NAN;
  text_next_float(&rest, &number);
  return number;
}

/// Comparing vectors gives -1 in the lanes where it holds, and 0 in the others.
int8 meets(global const float* scenario, float8 status, float8 bytes, float8 ms) {
  return (status >= scenario[0]) & (status <= scenario[1]) & (bytes >= scenario[2]) &
         (ms >= scenario[3]);
}

kernel void test_lines(global const uchar* text, global const uint2* text_spans, uint count,
                       global const float* scenarios, uint scenarios_count, uint scenarios_width,
                       global uint* matches, global uint* scenario) {
  const uint start = get_global_id(0) * 8;
  if (start >= count) return;
  const uint lines = min(count - start, 8u);

  float status[8] = {0}, bytes[8] = {0}, ms[8] = {0};
  for (uint i = 0; i < lines; i++) {
    const Text line = text_line(text, text_spans, start + i);
    status[i] = number_after(line, "status=");
    bytes[i] = number_after(line, "bytes=");
    ms[i] = number_after(line, "ms=");
  }

  // Backwards, so that the last match to be noted is the first in the table.
  int8 found = 0;
  int8 earliest = 0;
  for (int number = scenarios_count; number > 0; number--) {
    global const float* row = scenarios + (size_t)(number - 1) * scenarios_width;
    const int8 met = meets(row, vload8(0, status), vload8(0, bytes), vload8(0, ms));
    found -= met;
    earliest = met ? (int8)number : earliest;
  }

  int results[2][8];
  vstore8(found, 0, results[0]);
  vstore8(earliest, 0, results[1]);
  for (uint i = 0; i < lines; i++) {
    matches[start + i] = results[0][i];
    scenario[start + i] = results[1][i];
  }
}
