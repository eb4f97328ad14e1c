kernel void guess(global const float* f, global float* a, global float* b, int f_width) {
  int at = get_global_id(0) * f_width + get_global_id(1);
  a[at] = b[at] = 2 * f[at];
}

// The first id is the row, and the range covers only the inside.
kernel void sweep(global const float* a, global float* b, global const float* f, int f_width,
                  global uint* moved, global uint* moves, global int* largest) {
  int i = get_global_id(0) + 1, j = get_global_id(1) + 1, at = i * f_width + j;
  b[at] = 0.25f * (a[at - 1] + a[at + 1] + a[at - f_width] + a[at + f_width] + f[at]);
  float change = fabs(b[at] - a[at]);
  if (change > 0.0625f) {
    atomic_inc(moved);
    atomic_inc(moves);
  }
  atomic_max(largest, as_int(change));
}

kernel void shuffle(global const float* a, global float* b, global const float* f, int f_width) {
  int at = get_global_id(0) * f_width + get_global_id(1);
  b[at] = a[(int)fabs(f[at])];
}
