// A step of reaction and diffusion on a square, with no flow across its edges.
kernel void stencil(global const float* u, global float* out, int side) {
  int x = get_global_id(0), y = get_global_id(1);
  int i = y * side + x;
  float here = u[i];
  float west = x > 0 ? u[i - 1] : here;
  float east = x < side - 1 ? u[i + 1] : here;
  float north = y > 0 ? u[i - side] : here;
  float south = y < side - 1 ? u[i + side] : here;
  float reaction = 0.05f * (1.0f - here) * exp(-2.0f / (here + 0.5f));
  out[i] = here + 0.1f * (west + east + north + south - 4.0f * here) + reaction;
}
