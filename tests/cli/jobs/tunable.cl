// Every MODE but 2 wastes time or goes wrong.
#if MODE == 4
#error this mode does not build
#endif

kernel void triple(global const uint* x, global uint* y, uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  if (i == 0) printf("mode %d\n", MODE);
  volatile uint wasted = 0;
  while (MODE == 1 && wasted < 20000) wasted++;
  y[i] = 3 * x[i] + (MODE == 3 && i == 9);
}
