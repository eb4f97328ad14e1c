kernel void scatter(global float* x) {
  x[get_global_id(0)] = (float)get_global_id(0) / get_global_size(0);
}

kernel void iterate(global float* x, float c, uint rounds) {
  float value = x[get_global_id(0)];
#pragma unroll 16
  for (uint round = 0; round < rounds; round++) value = fma(value, value, c);
  x[get_global_id(0)] = value;
}
