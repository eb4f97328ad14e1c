// The kernels of kernels.cu that need no warp.
#include <clyoke/atomic.h>

float normal_cdf(float x) { return 0.5f * erfc(-0.70710678f * x); }

kernel void saxpy(global const float* x, global const float* y, global float* out, float a, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = a * x[i] + y[i];
}

kernel void stencil(global const float* v, global float* out, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  int i = y * n + x;
  out[i] = 0.25f * (v[i - 1] + v[i + 1] + v[i - n] + v[i + n]);
}

kernel void transpose(global const float* v, global float* out, int n) {
  local float tile[32][33];
  int x = get_group_id(0) * 32, y = get_group_id(1) * 32, column = get_local_id(0);
  for (int row = get_local_id(1); row < 32; row += 8) tile[row][column] = v[(y + row) * n + x + column];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = get_local_id(1); row < 32; row += 8) out[(x + row) * n + y + column] = tile[column][row];
}

kernel void matmul(global const float* a, global const float* b, global float* out, int n) {
  local float left[16][16], right[16][16];
  int tx = get_local_id(0), ty = get_local_id(1);
  int column = get_group_id(0) * 16 + tx, row = get_group_id(1) * 16 + ty;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    left[ty][tx] = a[row * n + first + tx];
    right[ty][tx] = b[(first + ty) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[ty][k] * right[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = sum;
}

kernel void prices(global const float* spot, global const float* years, global float* out, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float spread = 0.3f * sqrt(years[i]);
  float d = (log(spot[i] / 1.5f) + 0.065f * years[i]) / spread;
  out[i] = spot[i] * normal_cdf(d) - 1.5f * exp(-0.02f * years[i]) * normal_cdf(d - spread);
}

kernel void nbody(global const float4* bodies, global float* out, int n) {
  int i = get_global_id(0);
  float4 own = bodies[i];
  float potential = 0;
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
    potential += other.w * rsqrt(x * x + y * y + z * z + 0.01f);
  }
  out[i] = potential;
}

kernel void histogram(global const int* bin, global const float* weight, global float* out, int n) {
  int i = get_global_id(0);
  if (i < n) atomic_add_float(&out[bin[i]], weight[i]);
}

kernel void histogram_by_swap(global const int* bin, global const float* weight, global float* out,
                              int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  volatile global uint* bits = (volatile global uint*)&out[bin[i]];
  uint seen = *bits, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(bits, expected, as_uint(as_float(expected) + weight[i]));
  } while (seen != expected);
}
