// Scores lines such as
//
//     09:00:01 GET /items status=200 bytes=5120 ms=12.5
//
// under every scenario, and keeps each scenario's best. A work-item takes eight scenarios at once,
// one in each lane of a vector: CPU drivers do not vectorise a kernel with an inner loop by
// themselves.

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
float8 score(float4 line, float8 per_error, float8 per_byte, float8 per_ms) {
  return fma(per_ms, (float8)line.z, fma(per_byte, (float8)line.y, per_error * line.x));
}

/// One column of eight rows of a table. Rows past its end repeat the last.
float8 column_of(global const float* table, uint rows, uint width, uint first_row, uint column) {
  float values[8];
  for (uint i = 0; i < 8; i++) values[i] = table[min(first_row + i, rows - 1) * width + column];
  return vload8(0, values);
}

kernel void score_slices(global const float4* features, uint count, global const float* scenarios,
                         uint scenarios_count, uint scenarios_width, global float8* slice_scores,
                         global uint8* slice_lines) {
  const uint row = get_global_id(0) * 8;
  if (row >= scenarios_count) return;
  const float8 per_error = column_of(scenarios, scenarios_count, scenarios_width, row, 0);
  const float8 per_byte = column_of(scenarios, scenarios_count, scenarios_width, row, 1);
  const float8 per_ms = column_of(scenarios, scenarios_count, scenarios_width, row, 2);

  const uint slice = get_global_id(1);
  const uint slice_size = (count + SLICES - 1) / SLICES;
  float8 highest = -INFINITY;
  uint8 winner = UINT_MAX;
  for (uint i = slice * slice_size; i < min((slice + 1) * slice_size, count); i++) {
    const float8 scores = score(features[i], per_error, per_byte, per_ms);
    winner = scores > highest ? (uint8)i : winner;
    highest = scores > highest ? scores : highest;
  }
  const uint place = slice * ((scenarios_count + 7) / 8) + row / 8;
  slice_scores[place] = highest;
  slice_lines[place] = winner;
}

/// `best_at` is the winning line within the chunk, or UINT_MAX if no line had a score.
kernel void keep_best(global const float* slice_scores, global const uint* slice_lines,
                      uint scenarios_count, global float* best, global uint* best_at) {
  const uint row = get_global_id(0);
  if (row >= scenarios_count) return;
  const uint stride = (scenarios_count + 7) / 8 * 8;
  uint winner = row;
  for (uint place = row; place < SLICES * stride; place += stride) {
    if (slice_scores[place] > slice_scores[winner]) winner = place;
  }
  best[row] = slice_scores[winner];
  best_at[row] = slice_lines[winner];
}
