// The product of square matrices, with tiles in local memory. `side` is a multiple of TILE.
#define TILE 16

kernel void product(global const float* a, global const float* b, global float* out, int side) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int from = 0; from < side; from += TILE) {
    a_tile[y][x] = a[row * side + from + x];
    b_tile[y][x] = b[(from + y) * side + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * side + column] = sum;
}
