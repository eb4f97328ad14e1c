// Scans a row of a matrix in compressed rows, and gathers a value for each of its entries.
kernel void rows(global const uint* x, global const uint* offsets, global const uint* columns,
                 global const float* values, global float* y) {
  const size_t i = get_global_id(0);
  const uint row = x[i];
  float sum = 0;
  for (uint k = offsets[row]; k < offsets[row + 1]; k++) sum += values[columns[k]];
  y[i] = sum;
}
