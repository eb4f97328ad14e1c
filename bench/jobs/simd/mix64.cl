// A serial chain of 2,000 multiplications, which is bound by their latency.
kernel void mix64(global const float* x, global uint* out) {
  size_t i = get_global_id(0);
  uint h = as_uint(x[i]);
  for (int k = 0; k < 2000; k++) h = (h ^ (h >> 15)) * 2246822519u + k;
  out[i] = h;
}
