// The strength of the pull of all sources on each body. Both are rows of x, y, z and mass.
kernel void nbody(global const float* bodies, global const float* sources, global float* out, int n) {
  size_t i = get_global_id(0);
  float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; j++) {
    float dx = sources[4 * j] - x, dy = sources[4 * j + 1] - y, dz = sources[4 * j + 2] - z;
    float inverse = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    float pull = sources[4 * j + 3] * inverse * inverse * inverse;
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  out[i] = sqrt(ax * ax + ay * ay + az * az);
}
