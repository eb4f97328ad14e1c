// Each group of 8 work-items fills its part of `out` from its part of `in`.
__attribute__((reqd_work_group_size(8, 1, 1))) kernel void run(global const uint* in,
                                                               global uint* out,
                                                               local uint* scratch) {
  local uint tile[8][9];
  local int votes;
  const uint lane = get_local_id(0);
  const size_t first = 64 * get_group_id(0) * get_local_size(0);
  global uint* row = out + first + 64 * lane;

  event_t copied = async_work_group_strided_copy(scratch, in + first, 20, 3, 0);
  if (lane == 0) votes = 0;
  wait_group_events(1, &copied);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 8; k++) tile[lane][k] = scratch[lane + k] + k;
  atomic_min(&votes, (int)scratch[lane]);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint step = 4; step > 0; step /= 2) {
    if (lane < step) tile[0][lane] += tile[step][lane + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  uint k = 0;
  while (k < 19 && scratch[k] % 4 != lane % 4) k++;
  local const uint* source = lane & 1 ? scratch : tile[0];
  row[0] = source[k % 8] + votes;
  row[1] = get_num_groups(0) + 100 * get_group_id(0);
}
