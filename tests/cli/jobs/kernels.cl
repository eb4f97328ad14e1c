// The kernels of the job files beside this one, and others that run bare with --kernel.

kernel void copy(global const long* x, global long* y) {
  y[get_global_id(0)] = x[get_global_id(0)];
}

kernel void copy_bytes(global const uchar* x, global uchar* y) {
  y[get_global_id(0)] = x[get_global_id(0)];
}

kernel void sum_and_product(global const int* a, global const int* b, global int* sum,
                            global long* product) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
  product[i] = (long)a[i] * b[i];
}

kernel void row_sums(global const int* x, uint x_width, global long* y) {
  size_t i = get_global_id(0);
  long sum = 0;
  for (uint k = 0; k < x_width; k++) sum += x[i * x_width + k];
  y[i] = sum;
}

kernel void look_up(global const int* x, global const int* table, uint table_count, global int* y) {
  y[get_global_id(0)] = table[x[get_global_id(0)] % table_count];
}

kernel void add_position(global const long* x, global long* y, ulong first) {
  size_t i = get_global_id(0);
  y[i] = x[i] + first + i;
}

kernel void add_index(global const long* x, global long* y) {
  size_t i = get_global_id(0);
  y[i] = x[i] + i;
}

kernel void subtract_previous(global const long* x, global long* y) {
  size_t i = get_global_id(0);
  y[i] = x[i] - (i > 0 ? x[i - 1] : 0);
}

kernel void describe_launch(global const int* x, global uint* group, global uint* on_gpu,
                            uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  group[i] = get_local_size(0);
#if defined(CLYOKE_GPU) && !defined(CLYOKE_CPU)
  on_gpu[i] = 1;
#elif defined(CLYOKE_CPU) && !defined(CLYOKE_GPU)
  on_gpu[i] = 0;
#endif
}

kernel void chatter(global const int* x, global int* y) {
  printf("saw %d\n", x[get_global_id(0)]);
  y[get_global_id(0)] = -x[get_global_id(0)];
}

// A line's length, and the sum of each byte times its place.
kernel void measure(global const uchar* text, global const uint2* text_spans, global uint* size,
                    global uint* checksum, uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  uint sum = 0;
  for (uint k = 0; k < text_spans[i].y; k++) sum += (k + 1) * text[text_spans[i].x + k];
  size[i] = text_spans[i].y;
  checksum[i] = sum;
}

// Each line backwards, `times` times over.
kernel void reverse(global const uchar* text, global const uint2* text_spans, global uchar* out,
                    global uint2* out_spans, uint out_bytes, uint times, uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  uint2 line = text_spans[i];
  uint2 span = line * times;
  out_spans[i] = span;
  for (uint k = 0; k < span.y && span.x + k < out_bytes; k++) {
    out[span.x + k] = text[line.x + line.y - 1 - k % line.y];
  }
}

// Each place in the window has its own weight, so a halo that is shifted or stale shows.
kernel void weigh_window(global const int* x, global long* y, uint before, uint after, uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  long sum = 0;
  for (uint k = 0; k <= before + after; k++) sum += (long)(k + 1) * x[i + k];
  y[i] = sum;
}

// One work-item takes the whole chunk.
kernel void summarize(global const long* x, global long* sum, global long* least, global long* most,
                      global long* low, global uint* low_at, global long* high,
                      global uint* high_at, global uint* digits, uint count) {
  for (uint i = 0; i < count; i++) {
    *sum += x[i];
    *least = min(*least, x[i]);
    *most = max(*most, x[i]);
    if (i == 0 || x[i] < *low) *low = x[i], *low_at = i;
    if (i == 0 || x[i] > *high) *high = x[i], *high_at = i;
    digits[abs(x[i]) % 10]++;
  }
}

// For each letter, the line that holds it most often.
kernel void richest_line(global const uchar* text, global const uint2* text_spans,
                         global const uchar* letters, global int* most, global uint* most_at,
                         uint count, uint letters_count) {
  size_t letter = get_global_id(0);
  if (letter >= letters_count) return;
  for (uint i = 0; i < count; i++) {
    int found = 0;
    for (uint k = 0; k < text_spans[i].y; k++)
      found += text[text_spans[i].x + k] == letters[letter];
    if (found > most[letter]) most[letter] = found, most_at[letter] = i;
  }
}

kernel void find_extent(global const int* keys, uint keys_count, global int* extent) {
  for (uint k = 0; k < keys_count; k++) *extent = max(*extent, keys[k] + 1);
}

kernel void invert_keys(global const int* keys, global int* places) {
  places[keys[get_global_id(0)]] = get_global_id(0);
}

kernel void cross_with_z(global const float3* x, global float3* y) {
  y[get_global_id(0)] = cross(x[get_global_id(0)], (float3)(0, 0, 1));
}

kernel void turn_around(global const int4* x, global int4* y) {
  y[get_global_id(0)] = x[get_global_id(0)].wzyx;
}

kernel void outer_product(global const int* x, global int* y, uint x_width, uint y_width) {
  size_t k = get_global_id(0);
  size_t i = get_global_id(1);
  y[i * y_width + k] = x[i * x_width + k / x_width] * x[i * x_width + k % x_width];
}
