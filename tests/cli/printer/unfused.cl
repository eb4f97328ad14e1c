// A square less its rounded self is zero unless the two operations are fused.
static float fused(float a, float b) { return a * a - b; }

#pragma OPENCL FP_CONTRACT OFF
kernel void run(global const uint* in, global uint* out, local uint* scratch) {
  const size_t at = get_global_id(0) * 64;
  const float a = in[at], square = a * a;
  out[at] = as_uint(fused(a, square));
  out[at + 1] = as_uint(a * (float)in[at + 1] - square);
}
