// Diffusion, and then a reaction of `rounds` small steps in each cell.
kernel void advance(global const float* u, global float* u_next, uint n) {
  const size_t x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  const float around = u[x > 0 ? i - 1 : i] + u[x + 1 < n ? i + 1 : i] + u[y > 0 ? i - n : i] +
                       u[y + 1 < n ? i + n : i];
  float v = 0.2f * (u[i] + around);
  for (int round = 0; round < ROUNDS; round++) v += 0.001f * v * (1 - v) * (v - 0.4f);
  u_next[i] = v;
}

kernel void seed(global float* u, uint n) {
  const uint x = get_global_id(0), y = get_global_id(1);
  u[(size_t)y * n + x] = 0.1f + (x / 37 + y / 23) % 2 * 0.7f;
}
