// The kernels of bare.cl, for a chunk that has a halo on both sides.

kernel void stencil(global const float* x, global float* y, uint count) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  y[i] = x[i] - 2.0f * x[i + 1] + x[i + 2];
}

kernel void window(global const float* x, global float* y, uint count) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  float sum = 0;
  for (int k = 0; k <= 32; k++) sum += x[i + k];
  y[i] = sum;
}
