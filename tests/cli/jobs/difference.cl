kernel void difference(global const double* x, global double* y, uint count) {
  size_t i = get_global_id(0);
  if (i < count) y[i] = x[LAG + i] - x[i];
}

kernel void sum_squares(global const double* values, global double* energy, local double* partial,
                        uint count) {
  size_t me = get_local_id(0);
  partial[me] = 0;
  for (size_t i = me; i < count; i += GROUP) partial[me] += values[i] * values[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me > 0) return;
  for (uint k = 0; k < GROUP; k++) *energy += partial[k];
}
