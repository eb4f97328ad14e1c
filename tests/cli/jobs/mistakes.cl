// Kernels with one mistake each, for `check`. They share a file so that it is compiled once.

// With -D OPAQUE the compiler cannot follow some of them, which leaves only the guard zones.
#ifdef OPAQUE
#define MAYBE_OPAQUE __asm__ volatile("")
#else
#define MAYBE_OPAQUE
#endif

kernel void sound(global const int* x, global float* y, float shift, uint count) {
  size_t i = get_global_id(0);
  if (i < count) y[i] = x[i] + shift;
}

// These three take `first`, so they are written for chunks.
kernel void no_halo(global const int* x, global int* y, uint count, ulong first) {
  MAYBE_OPAQUE;
  size_t i = get_global_id(0);
  if (i < count) y[i] = x[i + 1] - x[i];
}

kernel void id_as_position(global const int* x, global int* y, uint count, ulong first) {
  size_t i = get_global_id(0);
  if (i < count) y[i] = x[i] + i;
}

kernel void no_guard(global const int* x, global int* y, uint count, ulong first) {
  MAYBE_OPAQUE;
  y[get_global_id(0)] = x[0];
}

kernel void one_past_the_end(global const int* x, global int* y, uint count) {
  MAYBE_OPAQUE;
  size_t i = get_global_id(0);
  if (i < count) y[i] = x[i];
  if (i == 0) y[count] = 0;
}

kernel void skips_sevens(global const int* x, global int* y, uint count) {
  size_t i = get_global_id(0);
  if (i < count && x[i] % 10 != 7) y[i] = x[i];
}

kernel void differs_on_a_gpu(global const int* x, global float* y, uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  y[i] = x[i];
#ifdef CLYOKE_GPU
  if (x[i] >= 42) y[i] *= 1.001f;
#endif
}

kernel void wild_write(global const int* x, global int* y, uint count) {
  MAYBE_OPAQUE;
  size_t i = get_global_id(0);
  if (i < count) y[i + ((size_t)x[i] << 38)] = 1;
}

// Right on a CPU, which runs the work-items of a group one after another.
kernel void no_barrier(global const int* x, global int* y, uint count) {
  local int shared;
  size_t i = get_global_id(0);
  if (get_local_id(0) == 0) shared = 5;
  if (i < count) y[i] = shared;
}

// For a resident job. From step 3 on it writes before the start.
kernel void drift(global const int* v, global int* v_next, global const int* extra, int step) {
  MAYBE_OPAQUE;
  int i = get_global_id(0);
  v_next[i] = v[i] + extra[i];
  if (step >= 3 && i == 0) v_next[-1] = 0;
}

// For a resident job. It writes past the end in one step only.
kernel void slip(global int* v, int step, int when) {
  MAYBE_OPAQUE;
  v[get_global_id(0) + (step == when)] += 1;
}
