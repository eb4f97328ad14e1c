// Each work-item adds up its own row, so neighbouring work-items read far apart.
kernel void row_sums(global const int* rows, global int* out, int width) {
  size_t i = get_global_id(0);
  int sum = 0;
  for (int k = 0; k < width; k++) sum += rows[i * width + k];
  out[i] = sum;
}
