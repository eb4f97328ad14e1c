// A series of 500 damped waves.
kernel void tree(global const float* x, global float* out) {
  size_t i = get_global_id(0);
  float total = 0;
  for (int term = 1; term <= 500; term++) total += exp(-x[i] * term * 1e-4f) * cos(x[i] * 0.01f + term * 0.01f);
  out[i] = total;
}
