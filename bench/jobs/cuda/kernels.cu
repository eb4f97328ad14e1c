// Kernels as CUDA programs have them. kernels.cl has some of the same in OpenCL C.

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

__device__ float warp_max(float value) {
  for (int step = 16; step > 0; step /= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, step));
  return value;
}

__device__ float normal_cdf(float x) { return 0.5f * erfcf(-0.70710678f * x); }

extern "C" {

__global__ void saxpy(const float* x, const float* y, float* out, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a * x[i] + y[i];
}

__global__ void stencil(const float* v, float* out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  int i = y * n + x;
  out[i] = 0.25f * (v[i - 1] + v[i + 1] + v[i - n] + v[i + n]);
}

__global__ void transpose(const float* v, float* out, int n) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32, y = blockIdx.y * 32, column = threadIdx.x;
  for (int row = threadIdx.y; row < 32; row += 8) tile[row][column] = v[(y + row) * n + x + column];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8) out[(x + row) * n + y + column] = tile[column][row];
}

__global__ void matmul(const float* a, const float* b, float* out, int n) {
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y;
  int column = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    left[ty][tx] = a[row * n + first + tx];
    right[ty][tx] = b[(first + ty) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  out[row * n + column] = sum;
}

__global__ void prices(const float* spot, const float* years, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float spread = 0.3f * sqrtf(years[i]);
  float d = (logf(spot[i] / 1.5f) + 0.065f * years[i]) / spread;
  out[i] = spot[i] * normal_cdf(d) - 1.5f * expf(-0.02f * years[i]) * normal_cdf(d - spread);
}

__global__ void nbody(const float4* bodies, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 own = bodies[i];
  float potential = 0;
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
    potential += other.w * rsqrtf(x * x + y * y + z * z + 0.01f);
  }
  out[i] = potential;
}

__global__ void histogram(const int* bin, const float* weight, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&out[bin[i]], weight[i]);
}

__global__ void reduce(const float* x, float* out, int n) {
  __shared__ float partial[32];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += x[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

// A warp for each row.
__global__ void softmax(const float* x, float* out, int width) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * width, lane = threadIdx.x % 32;
  float most = -1e30f, sum = 0;
  for (int j = lane; j < width; j += 32) most = fmaxf(most, x[first + j]);
  most = warp_max(most);
  for (int j = lane; j < width; j += 32) sum += __expf(x[first + j] - most);
  sum = warp_sum(sum);
  for (int j = lane; j < width; j += 32) out[first + j] = __expf(x[first + j] - most) / sum;
}

// A sparse matrix with `width` entries in each row, and again a warp for each.
__global__ void spmv(const int* column, const float* value, const float* x, float* out, int width) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int j = row * width + lane; j < (row + 1) * width; j += 32) sum += value[j] * x[column[j]];
  sum = warp_sum(sum);
  if (lane == 0) out[row] = sum;
}
}
