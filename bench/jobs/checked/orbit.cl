// Mostly computes. The data picks an entry of the table, so that read is checked.
kernel void orbit(global const uint* x, global const uint* starts, global uint* y) {
  const size_t i = get_global_id(0);
  uint state = starts[x[i]];
  for (int k = 0; k < 200; k++) state = (state ^ state >> 15) * 0x2c1b3c6du + k;
  y[i] = state;
}
