constant uint table[4] = {3, 1, 4, 1};

static uint stirred(uint state) {
  for (int k = 0; k < 50; k++) state = (state ^ state >> 15) * 0x2c1b3c6du + table[k & 3];
  return state;
}

kernel void lookup(global const uint* x, global const uint* t, global uint* y) {
  const size_t i = get_global_id(0);
  y[i] = stirred(t[x[i]]);
}

// In these the checked index cannot be found again without the stores, or without the work.

kernel void through_array(global const uint* x, global const uint* t, global uint* y) {
  const size_t i = get_global_id(0);
  uint own[2] = {x[i], 1};
  y[i] = stirred(t[own[i & 1]]);
}

kernel void after_store(global const uint* x, global const uint* t, global uint* y) {
  const size_t i = get_global_id(0);
  y[i] = 9;
  y[i] = stirred(t[x[i]]);
}

kernel void after_work(global const uint* x, global const uint* t, global uint* y) {
  const size_t i = get_global_id(0);
  y[i] = t[stirred(x[i])];
}
