// Scores lines such as
//
//     09:00:01 GET /items status=200 bytes=5120 ms=12.5
//
// under every scenario, and keeps each scenario's best.

#include <clyoke/text.h>

/// The number after `key`. Without one it is NaN, and a score of NaN never wins.
float number_after(Text line, constant char* key) {
  Text rest = text_after(line, key);
  float number = NAN;
  text_next_float(&rest, &number);
  return number;
}

/// Parses each line once, however many scenarios there are.
kernel void parse_lines(global const uchar* text, global const uint2* text_spans, uint count,
                        global float4* features) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const Text line = text_line(text, text_spans, i);
  const float is_error = number_after(line, "status=") >= 500;
  features[i] = (float4)(is_error, number_after(line, "bytes="), number_after(line, "ms="), 0);
}

/// fma rounds the same way on every device, which `a * b + c` does not.
float score(float4 line, float per_error, float per_byte, float per_ms) {
  return fma(per_ms, line.z, fma(per_byte, line.y, per_error * line.x));
}

/// One work-item for each scenario and each slice of the chunk's lines.
kernel void score_slices(global const float4* features, uint count, global const float* scenarios,
                         uint scenarios_count, uint scenarios_width, global float* slice_scores,
                         global uint* slice_lines) {
  const uint row = get_global_id(0), slice = get_global_id(1);
  if (row >= scenarios_count) return;
  global const float* weights = scenarios + (size_t)row * scenarios_width;
  const float per_error = weights[0], per_byte = weights[1], per_ms = weights[2];

  const uint slice_size = (count + SLICES - 1) / SLICES;
  float highest = -INFINITY;
  uint winner = UINT_MAX;
  for (uint i = slice * slice_size; i < min((slice + 1) * slice_size, count); i++) {
    const float points = score(features[i], per_error, per_byte, per_ms);
    if (points > highest) {
      highest = points;
      winner = i;
    }
  }
  slice_scores[slice * scenarios_count + row] = highest;
  slice_lines[slice * scenarios_count + row] = winner;
}

/// `best_at` is the winning line within the chunk, or UINT_MAX if no line had a score.
kernel void keep_best(global const float* slice_scores, global const uint* slice_lines,
                      uint scenarios_count, global float* best, global uint* best_at) {
  const uint row = get_global_id(0);
  if (row >= scenarios_count) return;
  uint winner = row;
  for (uint place = row; place < SLICES * scenarios_count; place += scenarios_count) {
    if (slice_scores[place] > slice_scores[winner]) winner = place;
  }
  best[row] = slice_scores[winner];
  best_at[row] = slice_lines[winner];
}
