// The kernels of ring.toml and settle.toml. Integers make every result exact.

kernel void turn(global const uint* v, global uint* v_next, uint v_width, uint factor, uint kick) {
  size_t x = get_global_id(0);
  size_t row = get_global_id(1) * v_width;
  v_next[row + x] = factor * v[row + (x + 1) % v_width] + v[row + x] + kick;
}

kernel void sum_up(global const uint* v, uint v_count, uint v_width, global ulong* sum) {
  for (uint i = 0; i < v_count * v_width; i++) *sum += v[i];
}

kernel void shrink(global float* x, uint x_count, uint x_width, float factor, global float* largest) {
  for (uint i = 0; i < x_count * x_width; i++) *largest = fmax(*largest, x[i] *= factor);
}
