// Upwind steps on a line. `u` holds two time levels, and the step's length follows the fastest cell.
kernel void fastest_in_group(global const float* u, global float* partial, uint n, uint step) {
  local float speeds[16];
  size_t own = get_local_id(0);
  speeds[own] = u[step % 2 * n + get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own > 0) return;
  float most = 0;
  for (int i = 0; i < 16; i++) most = fmax(most, speeds[i]);
  partial[get_group_id(0)] = most;
}

kernel void choose_step(global const float* partial, global float* dt, uint n) {
  float most = 0;
  for (uint i = 0; i < n / 16; i++) most = fmax(most, partial[i]);
  *dt = 0.5f / most;
}

kernel void advect(global float* u, global const float* dt, uint n, uint step) {
  uint i = get_global_id(0);
  global const float* old = u + step % 2 * n;
  float left = old[max(i, 1u) - 1];
  u[(step + 1) % 2 * n + i] = old[i] - *dt * 0.5f * (old[i] * old[i] - left * left);
}
