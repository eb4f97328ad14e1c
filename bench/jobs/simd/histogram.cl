// Counts values from 0 to 1 in 256 bins.
kernel void histogram(global const float* x, global uint* out) {
  int bin = clamp((int)(x[get_global_id(0)] * 256), 0, 255);
  atomic_inc(&out[bin]);
}
