// Yee's scheme for the TM mode, in place, with a source in the middle.
#define CELL                                       \
  int x = blockIdx.x * blockDim.x + threadIdx.x;   \
  int y = blockIdx.y * blockDim.y + threadIdx.y;   \
  int i = y * nx + x

__global__ void update_h(float* hx, float* hy, const float* ez, int nx, int ny) {
  CELL;
  if (x >= nx - 1 || y >= ny - 1) return;
  hx[i] -= 0.6f * (ez[i + nx] - ez[i]);
  hy[i] += 0.6f * (ez[i + 1] - ez[i]);
}

__global__ void update_e(const float* hx, const float* hy, float* ez, int nx, int ny, int step) {
  CELL;
  if (x < 1 || y < 1 || x >= nx - 1 || y >= ny - 1) return;
  ez[i] += 0.6f * (hy[i] - hy[i - 1] - hx[i] + hx[i - nx]);
  if (x == nx / 2 && y == ny / 2) ez[i] += step % 8 - 3.5f;
}
