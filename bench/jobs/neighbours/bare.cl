// As another program would have them, for one launch over the whole input.

kernel void stencil(global const float* x, global float* y, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const float left = i > 0 ? x[i - 1] : 0.0f;
  const float right = i + 1 < n ? x[i + 1] : 0.0f;
  y[i] = left - 2.0f * x[i] + right;
}

kernel void window(global const float* x, global float* y, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  float sum = 0;
  for (int j = max(i - 16, 0); j <= min(i + 16, n - 1); j++) sum += x[j];
  y[i] = sum;
}
