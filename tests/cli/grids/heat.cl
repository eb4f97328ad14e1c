// A box that wraps around in z, and whose other faces are fixed.
#define AT(x, y, z) (((z) * ny + (y)) * nx + (x))

kernel void warm(global float* u, global float* u_next, int nx, int ny) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  u[AT(x, y, z)] = u_next[AT(x, y, z)] = (7 * x + 13 * y + 29 * z) % 31;
}

kernel void diffuse(global const float* u, global float* u_next, int nx, int ny, int nz) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x < 1 || x >= nx - 1 || y < 1 || y >= ny - 1) return;
  float around = u[AT(x - 1, y, z)] + u[AT(x + 1, y, z)] + u[AT(x, y - 1, z)] + u[AT(x, y + 1, z)] +
                 u[AT(x, y, (z + nz - 1) % nz)] + u[AT(x, y, (z + 1) % nz)];
  u_next[AT(x, y, z)] = 0.4f * u[AT(x, y, z)] + 0.1f * around;
}

kernel void count_hot(global const float* u, global uint* hot, int nx, int ny) {
  if (u[AT(get_global_id(0), get_global_id(1), get_global_id(2))] > 15) atomic_inc(hot);
}
